#pragma once

#include "drivers/common/json_record.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay::driver {

/// What a run says about its schedule. docs/schedulers.md explains the keys, under "Results".
struct Analysis {
    double seconds = 0;
    Index tasks = 0;
    double critical_path_seconds = 0, area_seconds = 0, traffic_seconds = 0;
    double bytes_moved = 0, least_bytes = 0;
    std::map<std::string, double> idle, flops, moved;
    std::map<std::string, Index> evictions;
    nlohmann::json critical_path, idle_seconds;  ///< As a trace has them.
#define INLAY_ANALYSIS_KEYS                                                            \
    seconds, tasks, critical_path_seconds, area_seconds, traffic_seconds, bytes_moved, \
        least_bytes, idle, flops, moved, evictions, critical_path, idle_seconds
    INLAY_JSON_KEYS(Analysis, INLAY_ANALYSIS_KEYS)

    /// The time over the greatest of its lower bounds.
    [[nodiscard]] double over_bound() const {
        return seconds / std::max({critical_path_seconds, area_seconds, traffic_seconds});
    }
    /// The share of the time with no task, in the mean over the GPUs or the cores.
    [[nodiscard]] double mean_idle(bool of_gpus) const;
};

/// Of the run that an engine has recorded on one rank. `routine` is what ran, if it was Inlay's.
Analysis analyse(const Engine& engine, std::string_view routine);
Analysis analyse(const Timeline& timeline, const sched::Machine& machine, std::string_view routine);

}  // namespace inlay::driver
