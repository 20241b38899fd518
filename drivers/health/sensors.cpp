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
        gpu.reading = {gpu.uuid};
        gpu.clocks.clear();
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
            GpuReading& reading = gpu.reading;
            if (const auto clock = gpu.device.clock_mhz()) gpu.clocks.push_back(*clock);
            reading.highest_celsius = std::max(reading.highest_celsius, gpu.device.celsius());
            for (const std::string& reason : gpu.device.throttle_reasons())
                reading.throttled_by.insert(reason);
        }
    } while (!stop.stop_requested());
}

std::vector<GpuReading> Sensors::stop() {
    thread_ = {};
    std::vector<GpuReading> all;
    for (Gpu& gpu : gpus_) {
        GpuReading& reading = all.emplace_back(gpu.reading);
        const auto joules = gpu.device.joules();
        const double seconds = now() - started_;
        if (joules && gpu.joules_at_start && seconds >= least_seconds_for_power)
            reading.watts = (*joules - *gpu.joules_at_start) / seconds;
        if (const std::vector<double>& clocks = gpu.clocks; !clocks.empty()) {
            reading.lowest_mhz = std::ranges::min(clocks);
            reading.mean_mhz = std::reduce(clocks.begin(), clocks.end()) / double(clocks.size());
        }
        const auto count = [&](auto& errors, MemoryError kind, std::optional<double>& before) {
            const auto total = gpu.device.memory_errors(kind);
            if (total && before) errors = Index(std::max(0.0, *total - *before));
            if (total) before = total;
        };
        count(reading.corrected_errors, MemoryError::corrected, gpu.corrected_errors);
        count(reading.uncorrected_errors, MemoryError::uncorrected, gpu.uncorrected_errors);
    }
    return all;
}

std::optional<double> gflops_per_watt(const Run& run) {
    std::map<std::string, double> watts;  // ranks may share a GPU
    for (const RankInRun& work : run.ranks) {
        if (!work.gpus) return {};
        for (const GpuReading& gpu : *work.gpus) watts[gpu.uuid] = gpu.watts.value_or(0);
    }
    double total = 0;
    for (const auto& [uuid, own] : watts) {
        if (own <= 0) return {};
        total += own;
    }
    return run.gflops / total;
}

}  // namespace inlay::health
