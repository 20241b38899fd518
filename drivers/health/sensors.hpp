#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "drivers/health/nvml.hpp"
#include "runtime/gpu/gpu.hpp"

namespace inlay::health {

/// Samples a rank's GPUs during one run after another. It leaves out those that NVML does not know.
class Sensors {
public:
    explicit Sensors(const std::vector<gpu::Device>& devices,
                     const std::string& library = NvmlDevice::usual_library);

    void start();
    /// A result file's `gpus` for this rank and run. Memory errors count from the last `stop`.
    nlohmann::json stop();

private:
    struct Samples {
        std::vector<double> clocks;
        std::optional<double> highest_celsius;
        std::set<std::string> throttle_reasons;
    };
    struct Gpu {
        std::string uuid;
        NvmlDevice device;
        std::optional<double> corrected_errors;
        std::optional<double> uncorrected_errors;
        std::optional<double> joules_at_start{};
        Samples samples{};
    };

    void sample_until(const std::stop_token& stop);

    std::vector<Gpu> gpus_;
    double started_ = 0;
    std::jthread thread_;
};

/// Adds `gflops_per_watt` to a result file's run, if the GPUs of all its ranks gave their power.
void add_efficiency(nlohmann::json& run);

}  // namespace inlay::health
