#pragma once

#include "drivers/tool/bench/bench.hpp"

namespace inlay::bench {

struct Race {
    std::string routine = "getrf";
    std::vector<std::string> policies;
    std::string chart_file;
};

/// Runs each policy with each tile size in turn, round after round, each on a fresh runtime.
/// True if every run passed its check.
bool compare(const Race& race, const Options& options, const Communicator& ranks);

}  // namespace inlay::bench
