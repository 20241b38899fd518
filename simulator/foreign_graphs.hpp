#pragma once
// Graphs in other people's formats, which have explicit edges. Each reader throws for a cycle or a
// bad field, and puts the tasks in an order in which they can be submitted. A task that is given no
// priority gets one by its longest path to the end.

#include <nlohmann/json_fwd.hpp>

#include "simulator/stored_graph.hpp"

namespace inlay::simulator {

StoredGraph read_graphviz(const std::string& text);
/// Kasahara's set, without communication costs.
StoredGraph read_standard_task_graph(const std::string& text);
/// The "workflow" of a file in WfCommons' format, 1.4 or 1.5.
StoredGraph read_workflow(const nlohmann::json& workflow);

}  // namespace inlay::simulator
