#pragma once
// A verdict in words, for the terminal and the report alike.

#include "drivers/health/records.hpp"

namespace inlay::health {

/// Such as "rank 3", or "ranks 0-2,5".
std::string name_of_ranks(const std::vector<int>& ranks);
/// Such as "at least 1410 MHz, at most 61 C, 650 W".
std::string readings_of(const GpuTotals& gpu);

/// The verdict and its counts, in one line.
std::string headline(const Verdict& verdict);
/// The rates of each problem, the ranking, and what the GPUs' sensors showed.
std::vector<std::string> rate_lines(const Verdict& verdict);
/// The differing runs, the suspects, and what is missing.
std::vector<std::string> findings(const Verdict& verdict);

}  // namespace inlay::health
