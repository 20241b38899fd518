#pragma once
// A verdict in words, for the terminal and the report alike.

#include "drivers/health/records.hpp"

namespace inlay::health {

/// Such as "rank 3", or "ranks 0-2,5".
std::string name_of_ranks(const std::vector<int>& ranks);
/// Such as "0.25 s", "12 min 5 s" or "8 h".
std::string format_duration(double seconds);
/// With the prefix that suits it, such as "4.12 Pflop/s".
std::string format_rate(double rate, const char* unit);
/// Such as "at least 1410 MHz, at most 61 C, 650 W".
std::string readings_of(const GpuTotals& gpu);

/// "failed", "incomplete", "suspect" or "passed", whichever holds first.
const char* result_of(bool failed, bool incomplete, bool suspect);
/// The verdict and its counts, in one line.
std::string headline(const Verdict& verdict);
/// The same for a job that has its verdict, and may be a check.
std::string headline(const JobRecord& job);
/// The rates of each problem, the ranking, and what the GPUs' sensors showed.
std::vector<std::string> rate_lines(const Verdict& verdict);
/// How many runs failed the check or were too slow, and which left other bits.
std::vector<std::string> faults_of_runs(const Verdict& verdict);
/// The faults of the runs, the suspects, and what is missing.
std::vector<std::string> findings(const Verdict& verdict);

}  // namespace inlay::health
