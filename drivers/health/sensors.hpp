#pragma once

#include <thread>

#include "drivers/health/nvml.hpp"
#include "drivers/health/records.hpp"

namespace inlay::health {

/// Samples a rank's GPUs during one run after another. It leaves out those that NVML does not know.
class Sensors {
public:
    explicit Sensors(const std::vector<gpu::Device>& devices,
                     const std::string& library = NvmlDevice::usual_library);

    void start();
    /// Memory errors count from the last `stop`.
    std::vector<GpuReading> stop();

private:
    struct Gpu {
        std::string uuid;
        NvmlDevice device;
        std::optional<double> corrected_errors;
        std::optional<double> uncorrected_errors;
        std::optional<double> joules_at_start{};
        GpuReading reading{};
        std::vector<double> clocks{};
    };

    void sample_until(const std::stop_token& stop);

    std::vector<Gpu> gpus_;
    double started_ = 0;
    std::jthread thread_;
};

/// Empty unless the GPUs of all its ranks gave their power.
std::optional<double> gflops_per_watt(const Run& run);

}  // namespace inlay::health
