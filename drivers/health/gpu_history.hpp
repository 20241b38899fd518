#pragma once

#include <map>
#include <nlohmann/json.hpp>

namespace inlay::health {

/// What the GPUs' sensors showed over many runs.
class GpuHistory {
public:
    /// One of a run's `ranks[].gpus`, and the number of that rank.
    void add(const nlohmann::json& reading, int rank);

    /// A verdict's `gpus`.
    [[nodiscard]] nlohmann::json summary() const;

private:
    struct Gpu {
        nlohmann::json totals;
        double sum_of_watts = 0;
        double runs_with_watts = 0;
    };
    std::map<std::string, Gpu> gpus_;
};

/// What is wrong with one of a verdict's `gpus`. A healthy card meets its power cap in HPL.
std::vector<std::string> symptoms(const nlohmann::json& gpu);

}  // namespace inlay::health
