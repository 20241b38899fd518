#pragma once

#include "interfaces/drop_in/common/request.hpp"

namespace inlay::drop_in {

/// Whether this rank's share of the call should end sooner as a task graph than in the
/// application's library: by the times of like calls, and by the models until there are such times.
bool tiling_is_faster(const Runtime& runtime, Request& request);

}  // namespace inlay::drop_in
