#include "drivers/common/analysis.hpp"

#include <algorithm>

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

Analysis analyse(const Engine& engine, std::string_view routine) {
    return analyse(engine.timeline(), engine.scheduler(), routine);
}

Analysis analyse(const Timeline& timeline, const sched::Machine& machine,
                 std::string_view routine) {
    const Diagnosis diagnosis(timeline);
    Analysis result;
    nlohmann::json as_in_trace = diagnosis;
    result.critical_path = as_in_trace["critical_path"];
    result.idle_seconds = as_in_trace["idle_seconds"];
    result.seconds = diagnosis.seconds;
    result.tasks = std::ssize(timeline.runs);
    result.critical_path_seconds = critical_path_bound(timeline);
    result.area_seconds = area_seconds(machine, timeline, diagnosis);
    for (const auto& [device, idle] : diagnosis.idle)
        result.idle[device] = idle.total() / diagnosis.seconds;
    for (const std::string& device : timeline.devices) result.flops[device] = 0;
    for (const Timeline::Run& run : timeline.runs)
        result.flops[timeline.devices[run.worker]] += run.flops;

    double from_host = 0;
    for (const auto& [link, bytes] : timeline.moved) {
        result.moved[link_name(link.first, link.second)] = bytes;
        result.bytes_moved += bytes;
        if (link.first == no_gpu) from_host += bytes;
    }
    double capacity = 0;
    double rate = 0;
    for (int gpu = 0; gpu < machine.gpu_count(); ++gpu) {
        result.evictions[memory_name(gpu)] =
            timeline.evictions.contains(gpu) ? timeline.evictions.at(gpu) : 0;
        capacity += double(machine.capacity(gpu));
        rate += machine.link_rate(sched::host, gpu);
    }
    result.least_bytes = least_traffic(timeline, capacity, routine == "gemm");
    rate = std::max(rate, from_host / diagnosis.seconds);  // a real bus may beat its model
    if (result.least_bytes > 0) result.traffic_seconds = result.least_bytes / rate;
    return result;
}

double Analysis::mean_idle(bool of_gpus) const {
    double sum = 0;
    int count = 0;
    for (const auto& [device, share] : idle) {
        if (device.starts_with("GPU") != of_gpus) continue;
        sum += share;
        ++count;
    }
    return count == 0 ? 0 : sum / count;
}

}  // namespace inlay::driver
