#pragma once

#include "drivers/common/timed_work.hpp"
#include "drivers/tool/bench/bench.hpp"

namespace inlay::bench {

struct Race {
    std::string routine = driver::hpl_solve_name;
    std::vector<std::string> policies;
    std::vector<int> gpu_counts;
    std::vector<std::size_t> gpu_memories;
    std::vector<std::string> sweeps;  ///< Each is "key=value,value", of a policy's option.
    bool simulated = false;
    /// Options that only it knows, each with its values.
    std::vector<std::pair<std::string, std::vector<std::string>>> for_simulator;
    std::string graph_file;
    double noise = 0;
    std::uint32_t first_seed = 1;
    std::string chart_file;
    std::string csv_file;

    [[nodiscard]] bool is_hpl() const { return routine == driver::hpl_solve_name; }
    [[nodiscard]] bool has_graph() const { return !graph_file.empty(); }
};

/// Runs each policy with each setting in turn, round after round, each on a fresh runtime.
/// True if every run ended and passed its check.
bool compare(const Race& race, const Options& options, const Communicator& ranks);

}  // namespace inlay::bench
