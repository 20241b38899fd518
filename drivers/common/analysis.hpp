#pragma once

#include "runtime/starpu/engine.hpp"

namespace inlay::driver {

/// What a recorded run on one rank says about its schedule.
struct Analysis {
    explicit Analysis(const Engine& engine);

    double seconds = 0;
    /// The share of the time with no task, for each core and each GPU.
    std::vector<std::pair<std::string, double>> idle;
    double bytes_moved = 0;
    double critical_path = 0;  ///< With each task at the least of its predicted and real times.
    double area = 0;           ///< All the flops, at all the workers' GEMM rate.

    [[nodiscard]] double over_bound() const { return seconds / std::max(critical_path, area); }
    [[nodiscard]] double mean_idle(bool of_gpus) const;
};

}  // namespace inlay::driver
