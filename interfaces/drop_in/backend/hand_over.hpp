#pragma once

#include "interfaces/drop_in/common/request.hpp"

namespace inlay::drop_in {

/// Whether the models expect this rank's share of the call to end sooner as a task graph than in
/// the host's library.
bool tiling_is_faster(const Runtime& runtime, const Request& request);

}  // namespace inlay::drop_in
