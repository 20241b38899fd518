#pragma once

#include "drivers/health/records.hpp"

namespace inlay::health {

/// Measures each rank's DGEMM and memory for so many `seconds`, and then its bus and its links.
/// It calls `moved` where it has got something done that is no task. Collective.
std::vector<RankRates> check_up(
    Engine& engine, const driver::Machine& machine, double seconds,
    const std::function<void()>& moved = [] {});

}  // namespace inlay::health
