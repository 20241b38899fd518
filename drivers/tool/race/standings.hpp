#pragma once
// A race's results, and the same as a table, as CSV and as a chart.

#include "drivers/common/analysis.hpp"

namespace inlay::bench {

/// One run.
struct Lap : driver::Analysis {
    Index n = 0, nb = 0;
    double gflops = 0;
    std::optional<bool> passed;  ///< A simulated run has neither this nor the next.
    std::optional<double> scheduling_seconds_per_task;
#define INLAY_LAP_KEYS INLAY_ANALYSIS_KEYS, n, nb, gflops, passed, scheduling_seconds_per_task
    INLAY_JSON_KEYS(Lap, INLAY_LAP_KEYS)

    nlohmann::json simulators_result = nlohmann::json::object();  ///< It has more keys.
};

/// An entrant's median lap, with what all its laps say.
struct Placing : Lap {
    std::string policy;
    std::vector<std::string> swept;
    std::map<std::string, std::string> settings;  ///< Of the machine, where they were swept.
    Index asked_nb = 0, gpu_memory = 0;
    std::vector<double> runs;  ///< Their rates, from the slowest.
    double spread = 0;
    INLAY_JSON_KEYS(Placing, INLAY_LAP_KEYS, policy, swept, settings, asked_nb, gpu_memory, runs,
                    spread)
};
using Standings = std::vector<Placing>;

void print_standings(const Standings& entrants);
std::string standings_as_csv(const Standings& entrants);
/// Lines over the order, the GPUs' memory or a number of the machine if one was swept, and else
/// bars.
std::string standings_as_chart(const Standings& entrants, const std::string& title);

}  // namespace inlay::bench
