#pragma once

#include "interfaces/drop_in/common/request.hpp"

namespace inlay::drop_in {

/// Read once. A value that makes no sense is reported and ignored.
const Settings& settings();

/// Whether any call could be tiled here. It does not load CUDA to find out.
bool may_tile();

}  // namespace inlay::drop_in
