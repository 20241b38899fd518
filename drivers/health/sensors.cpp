#include "drivers/health/sensors.hpp"

#include <condition_variable>
#include <map>
#include <numeric>

#include "runtime/base/clock.hpp"

namespace inlay::health {
namespace {

constexpr std::chrono::milliseconds sampling_period{200};
// A card adds up its energy only about ten times a second.
constexpr double least_seconds_for_power = 1;

using MemoryError = NvmlDevice::MemoryError;

}  // namespace

Sensors::Sensors(const std::vector<gpu::Device>& devices, const std::string& library) {
    for (const gpu::Device& each : devices) {
        const NvmlDevice device(each.pci_address, library);
        if (!device.found()) continue;
        gpus_.push_back({each.uuid, device, device.memory_errors(MemoryError::corrected),
                         device.memory_errors(MemoryError::uncorrected)});
    }
}

void Sensors::start() {
    if (gpus_.empty()) return;
    for (Gpu& gpu : gpus_) {
        gpu.samples = {};
        gpu.joules_at_start = gpu.device.joules();
    }
    started_ = now();
    thread_ = std::jthread([this](const std::stop_token& stop) { sample_until(stop); });
}

// The last sample is taken as the run ends, so even the shortest run has one.
void Sensors::sample_until(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    do {
        stopped.wait_for(lock, stop, sampling_period, [] { return false; });
        for (Gpu& gpu : gpus_) {
            Samples& samples = gpu.samples;
            if (const auto clock = gpu.device.clock_mhz()) samples.clocks.push_back(*clock);
            samples.highest_celsius = std::max(samples.highest_celsius, gpu.device.celsius());
            for (const std::string& reason : gpu.device.throttle_reasons())
                samples.throttle_reasons.insert(reason);
        }
    } while (!stop.stop_requested());
}

nlohmann::json Sensors::stop() {
    thread_ = {};
    nlohmann::json all = nlohmann::json::array();
    for (Gpu& gpu : gpus_) {
        const auto& [clocks, highest_celsius, throttle_reasons] = gpu.samples;
        nlohmann::json entry{{"uuid", gpu.uuid}, {"throttled_by", throttle_reasons}};
        const auto joules = gpu.device.joules();
        const double seconds = now() - started_;
        if (joules && gpu.joules_at_start && seconds >= least_seconds_for_power)
            entry["watts"] = (*joules - *gpu.joules_at_start) / seconds;
        if (!clocks.empty()) {
            entry["lowest_mhz"] = std::ranges::min(clocks);
            entry["mean_mhz"] = std::reduce(clocks.begin(), clocks.end()) / double(clocks.size());
        }
        if (highest_celsius) entry["highest_celsius"] = *highest_celsius;
        const auto count = [&](const char* key, MemoryError kind, std::optional<double>& before) {
            const auto total = gpu.device.memory_errors(kind);
            if (total && before) entry[key] = Index(std::max(0.0, *total - *before));
            if (total) before = total;
        };
        count("corrected_errors", MemoryError::corrected, gpu.corrected_errors);
        count("uncorrected_errors", MemoryError::uncorrected, gpu.uncorrected_errors);
        all.push_back(entry);
    }
    return all;
}

void add_efficiency(nlohmann::json& run) {
    std::map<std::string, double> watts;  // ranks may share a GPU
    for (const nlohmann::json& work : run.at("ranks")) {
        if (!work.contains("gpus")) return;
        for (const nlohmann::json& gpu : work["gpus"]) {
            if (gpu.value("watts", 0.0) <= 0) return;
            watts[gpu["uuid"]] = gpu["watts"];
        }
    }
    double total = 0;
    for (const auto& [uuid, own] : watts) total += own;
    run["gflops_per_watt"] = double(run.at("gflops")) / total;
}

}  // namespace inlay::health
