#pragma once

#include "drivers/tool/bench/bench.hpp"

namespace inlay::bench {

/// Prints the policy's time for each task, in graphs of `options.orders` tasks that do next to
/// nothing.
void bench_scheduling(const Options& options, const Communicator& ranks);

}  // namespace inlay::bench
