#pragma once

#include <functional>

#include "drivers/common/machine_file.hpp"

namespace inlay::simulator {

/// The machine that the next engine will find.
driver::MachineDescription& node();

/// Bytes a second on the slowest link between two memories, each a GPU or `no_gpu`.
double rate_between(int from, int to);

/// Runs `body` in a simulation of the node, and then ends the process with its status.
int inside_simulation(const std::function<int()>& body);

}  // namespace inlay::simulator
