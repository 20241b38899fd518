#include "drivers/health/gpu_history.hpp"

#include <fmt/format.h>

#include "inlay/types.hpp"

namespace inlay::health {

void GpuHistory::add(const nlohmann::json& reading, int rank) {
    Gpu& gpu = gpus_[reading.at("uuid")];
    nlohmann::json& totals = gpu.totals;
    if (totals.is_null())
        totals = {{"uuid", reading["uuid"]},
                  {"rank", rank},
                  {"throttled_runs", nlohmann::json::object()}};
    if (totals["rank"] != rank) return;  // the first rank on a shared GPU speaks for it

    const auto join = [&](const char* key, auto operation) {
        if (!reading.contains(key)) return;
        const Index value = reading[key];
        totals[key] = totals.contains(key) ? operation(Index(totals[key]), value) : value;
    };
    join("lowest_mhz", std::ranges::min);
    join("highest_celsius", std::ranges::max);
    join("corrected_errors", std::plus());
    join("uncorrected_errors", std::plus());
    for (const std::string reason : reading.at("throttled_by"))
        totals["throttled_runs"][reason] = totals["throttled_runs"].value(reason, Index{0}) + 1;
    if (!reading.contains("watts")) return;
    gpu.sum_of_watts += double(reading["watts"]);
    totals["mean_watts"] = gpu.sum_of_watts / ++gpu.runs_with_watts;
}

nlohmann::json GpuHistory::summary() const {
    std::vector<nlohmann::json> all;
    all.reserve(gpus_.size());
    for (const auto& [uuid, gpu] : gpus_) all.push_back(gpu.totals);
    std::ranges::stable_sort(all, {}, [](const nlohmann::json& gpu) { return int(gpu["rank"]); });
    return all;
}

std::vector<std::string> symptoms(const nlohmann::json& gpu) {
    std::vector<std::string> found;
    const std::string uuid = gpu.at("uuid");
    for (const std::string kind : {"uncorrected", "corrected"}) {
        if (const Index errors = gpu.value(kind + "_errors", Index{0}); errors > 0)
            found.push_back(fmt::format("GPU {} counted {} memory errors: {}", uuid, kind, errors));
    }
    for (const char* reason : {"heat", "power brake", "hardware slowdown"}) {
        if (const Index runs = gpu.at("throttled_runs").value(reason, Index{0}); runs > 0)
            found.push_back(
                fmt::format("GPU {} was throttled by {} in {} of its runs", uuid, reason, runs));
    }
    return found;
}

}  // namespace inlay::health
