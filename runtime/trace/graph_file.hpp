#pragma once
// A graph of tasks as JSON, for the simulator. docs/simulator.md gives the format.

#include "runtime/trace/recorder.hpp"

namespace inlay {

struct StoredTask {
    std::string kind;
    Work work;
};

/// The recorded tasks, in the order of their submission.
std::string graph_file_text(const Timeline& timeline);
/// Throws an Error that names the file and the entry at fault.
std::vector<StoredTask> read_graph_file(const std::string& path);

}  // namespace inlay
