#pragma once

#include "drivers/common/machine.hpp"

namespace inlay::health {

/// Measures each rank's DGEMM, memory and bus, and its link to the next rank. Rank 0 prints the
/// rates and the outliers, among which are unusable GPUs and parts that differ from most others.
/// True if there are none. Collective.
bool check_up(Engine& engine, const driver::Machine& machine);

}  // namespace inlay::health
