#include "drivers/common/analysis.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "drivers/common/lower_bound.hpp"
#include "runtime/starpu/scheduler.hpp"
#include "runtime/trace/diagnosis.hpp"

namespace inlay::driver {
namespace {

/// The classes of device are the cores, and then the GPUs of each model.
double area_seconds(const sched::Machine& machine, const Timeline& timeline,
                    const Diagnosis& diagnosis) {
    if (timeline.runs.empty()) return 0;
    const std::size_t classes = timeline.runs.front().occupancy.size();
    const auto class_of = [&](std::size_t worker) {
        const sched::Memory gpu = machine.workers()[worker].gpu;
        return gpu ? std::min<std::size_t>(1 + *gpu, classes - 1) : 0;
    };
    std::vector<int> devices(classes);
    std::vector<double> busy(classes);
    for (const auto& [device, idle] : diagnosis.idle) {
        const std::size_t its =
            class_of(std::ranges::find(timeline.devices, device) - timeline.devices.begin());
        ++devices[its];
        busy[its] += diagnosis.seconds - idle.total();
    }
    std::vector<double> predicted(classes);
    for (const Timeline::Run& run : timeline.runs)
        predicted[class_of(run.worker)] += run.occupancy[class_of(run.worker)];
    TaskKinds kinds;
    for (const Timeline::Run& run : timeline.runs) {
        std::vector<double> seconds = run.occupancy;
        // Real devices may be quicker than their models, and the bound must allow for that.
        for (std::size_t i = 0; i < classes; ++i) {
            if (busy[i] > 0 && busy[i] < predicted[i]) seconds[i] *= busy[i] / predicted[i];
        }
        ++kinds[seconds];
    }
    return area_bound(kinds, devices);
}

}  // namespace

nlohmann::json analyse(const Engine& engine, std::string_view routine) {
    const Timeline timeline = engine.timeline();
    const Diagnosis diagnosis(timeline);
    const sched::Machine& machine = engine.scheduler();
    nlohmann::json result = diagnosis;
    result.update({{"seconds", diagnosis.seconds},
                   {"tasks", timeline.runs.size()},
                   {"critical_path_seconds", critical_path_bound(timeline)},
                   {"area_seconds", area_seconds(machine, timeline, diagnosis)},
                   {"moved", nlohmann::json::object()},
                   {"evictions", nlohmann::json::object()}});
    for (const auto& [device, idle] : diagnosis.idle)
        result["idle"][device] = idle.total() / diagnosis.seconds;
    std::map<std::string, double> flops;
    for (const std::string& device : timeline.devices) flops[device] = 0;
    for (const Timeline::Run& run : timeline.runs) flops[timeline.devices[run.worker]] += run.flops;
    result["flops"] = flops;

    double all_moved = 0;
    double from_host = 0;
    for (const auto& [link, bytes] : timeline.moved) {
        result["moved"][link_name(link.first, link.second)] = bytes;
        all_moved += bytes;
        if (link.first == no_gpu) from_host += bytes;
    }
    double capacity = 0;
    double rate = 0;
    for (int gpu = 0; gpu < machine.gpu_count(); ++gpu) {
        const auto evictions = timeline.evictions.find(gpu);
        result["evictions"][memory_name(gpu)] =
            evictions == timeline.evictions.end() ? 0 : evictions->second;
        capacity += double(machine.capacity(gpu));
        rate += machine.link_rate(sched::host, gpu);
    }
    const double least = least_traffic(timeline, capacity, routine == "gemm");
    rate = std::max(rate, from_host / diagnosis.seconds);  // a real bus may beat its model
    result.update({{"bytes_moved", all_moved},
                   {"least_bytes", least},
                   {"traffic_seconds", least > 0 ? least / rate : 0}});
    return result;
}

double over_bound(const nlohmann::json& result) {
    return double(result["seconds"]) /
           std::max<double>({result["critical_path_seconds"], result["area_seconds"],
                             result["traffic_seconds"]});
}

double mean_idle(const nlohmann::json& result, bool of_gpus) {
    double sum = 0;
    int count = 0;
    for (const auto& device : result["idle"].items()) {
        if (device.key().starts_with("GPU") != of_gpus) continue;
        sum += double(device.value());
        ++count;
    }
    return count == 0 ? 0 : sum / count;
}

}  // namespace inlay::driver
