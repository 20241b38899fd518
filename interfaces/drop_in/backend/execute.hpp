#pragma once

#include "interfaces/drop_in/common/request.hpp"

namespace inlay::drop_in {

/// Runs the request as a task graph. False if the runtime refused it, and nothing was written.
bool execute(const Runtime& runtime, Request& request);

}  // namespace inlay::drop_in
