#include "drivers/common/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runtime/starpu/workers.hpp"

namespace inlay::driver {
namespace {

/// Processors of one name differ in speed, so the model's rate may be that of a slower one.
double best_core_rate(const Engine& engine, const Timeline& timeline) {
    std::map<std::string, std::pair<double, double>> by_kind;
    for (const Timeline::Run& run : timeline.runs) {
        if (engine.workers().all()[run.worker].gpu || run.end <= run.start) continue;
        auto& [flops, seconds] = by_kind[run.kind];
        flops += run.flops;
        seconds += run.end - run.start;
    }
    double best = engine.core_model().rates().fp64;
    for (const auto& [kind, total] : by_kind) best = std::max(best, total.first / total.second);
    return best;
}

}  // namespace

Analysis::Analysis(const Engine& engine) {
    Timeline timeline = engine.timeline();
    std::vector<Timeline::Run>& runs = timeline.runs;
    const double rate =
        engine.cpu_count() * best_core_rate(engine, timeline) +
        (engine.gpu_count() > 0 ? engine.gpu_count() * engine.gpu_model().rates().fp64 : 0);
    std::sort(runs.begin(), runs.end(), [](const auto& a, const auto& b) { return a.id < b.id; });
    std::map<Index, double> path_to;
    for (const Timeline::Run& run : runs) {
        double before = 0;
        for (const Index earlier : run.predecessors) before = std::max(before, path_to[earlier]);
        path_to[run.id] = before + std::min(run.quickest, run.end - run.start);
        critical_path = std::max(critical_path, path_to[run.id]);
        area += run.flops / rate;
        seconds = std::max(seconds, run.end);
    }
    for (const Timeline::Transfer& transfer : timeline.transfers) bytes_moved += transfer.bytes;

    // A GPU's streams overlap, so its busy time is the union of their tasks'.
    std::sort(runs.begin(), runs.end(),
              [](const auto& a, const auto& b) { return a.start < b.start; });
    const auto device_of = [&](int worker) {
        const auto gpu = engine.workers().all()[worker].gpu;
        return gpu ? fmt::format("GPU {}", *gpu) : timeline.workers[worker];
    };
    std::map<std::string, std::pair<double, double>> busy;  // for how long, and until when
    for (int worker = 0; worker < std::ssize(timeline.workers); ++worker) busy[device_of(worker)];
    for (const Timeline::Run& run : runs) {
        auto& [total, until] = busy[device_of(run.worker)];
        total += std::max(0.0, run.end - std::max(run.start, until));
        until = std::max(until, run.end);
    }
    for (const auto& [device, times] : busy) idle.emplace_back(device, 1 - times.first / seconds);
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
