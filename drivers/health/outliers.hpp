#pragma once
// What the check's rates show.

#include "drivers/health/records.hpp"

namespace inlay::health {

/// One rate of every rank.
struct Measure {
    const char* name;
    double RankRates::*rate;
    double outlier_below;  ///< Of like ones' rate. The noisier the measure, the lower it is.
    const char* unit = "GB/s";
};
namespace measures {
inline constexpr Measure dgemm{"DGEMM", &RankRates::dgemm, 0.9, "Gflop/s"};
inline constexpr Measure memory{"memory", &RankRates::memory, 0.8};
inline constexpr Measure gpu_memory{"GPU memory", &RankRates::gpu_memory, 0.8};
inline constexpr Measure bus{"bus", &RankRates::bus, 0.7};
inline constexpr Measure link{"link to the next rank", &RankRates::link, 0.6};
inline constexpr Measure network{"best link to another node", &RankRates::network, 0.6};
}  // namespace measures

/// The parts that are slower than like ones, and the nodes that have less memory.
std::vector<Suspect> outliers(const std::vector<RankRecord>& ranks,
                              const std::vector<RankRates>& rates);

/// Each rank's rates, what was not compared, and the suspects of the check's verdict.
std::string format_check(const JobRecord& job);

}  // namespace inlay::health
