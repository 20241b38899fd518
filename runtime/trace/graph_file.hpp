#pragma once
// A graph of tasks as JSON. docs/simulator.md gives the format.

#include "runtime/trace/recorder.hpp"

namespace inlay {

/// A task's lists of operands, in Mode's order.
inline constexpr std::array<const char*, 3> mode_keys{"read", "write", "readwrite"};

/// The recorded tasks in the order of their submission, with their measured times.
std::string graph_file_text(const Timeline& timeline);

}  // namespace inlay
