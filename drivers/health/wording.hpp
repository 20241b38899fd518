#pragma once
// What a result file holds, in words, for the terminal and the report alike.

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace inlay::health {

/// Such as "1 run" or "3 runs".
std::string counted(std::int64_t count, const char* noun);
/// Such as "N = 1000, NB = 64, 2 x 2", for a run or any other entry with those keys.
std::string name_of_problem(const nlohmann::json& entry);
/// Such as "rank 3 on node7 (GPU-8f6d)", for an entry of `ranks`.
std::string name_of_rank(const nlohmann::json& rank);
/// Such as "node7" or "node7 (8f6d)", for a run with `--each`.
std::string name_of_site(const nlohmann::json& run);
/// Such as "rank 3", or "ranks 0-2,5".
std::string name_of_ranks(const std::vector<int>& ranks);

/// Such as "at least 1410 MHz, at most 61 C, 650 W", for one of a verdict's `gpus`.
std::string readings_of(const nlohmann::json& gpu);
std::int64_t count_uncorrected_errors(const nlohmann::json& verdict);

/// The verdict and its counts, in one line.
std::string headline(const nlohmann::json& verdict);
/// The rates of each problem, the ranking, and what the GPUs' sensors showed.
std::vector<std::string> rate_lines(const nlohmann::json& verdict);
/// The differing runs, the suspects, and what is missing.
std::vector<std::string> findings(const nlohmann::json& verdict);

}  // namespace inlay::health
