#pragma once

#include "runtime/starpu/engine.hpp"
#include "simulator/simulated_task.hpp"
#include "simulator/stored_graph.hpp"

namespace inlay::simulator {

/// Each task's times. A measured one is what the task would have taken with its device to itself,
/// if the streams shared a GPU as they do here. The result refers to the graph.
std::vector<GivenTimes> given_times(const StoredGraph& graph, const Engine& engine);

}  // namespace inlay::simulator
