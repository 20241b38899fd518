#pragma once
// `inlay simulate`.

#include <nlohmann/json.hpp>

#include "drivers/common/process.hpp"

namespace inlay::simulator {

inline constexpr const char* summary = "Run a routine or a graph on a machine described by models";

void run_command(const driver::Arguments& arguments, const Communicator& ranks);

/// The result for these arguments, with nothing printed.
nlohmann::json result_of(const driver::Arguments& arguments);

}  // namespace inlay::simulator
