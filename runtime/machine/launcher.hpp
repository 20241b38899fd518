#pragma once

namespace inlay {

/// Whether Open MPI bound this rank, which has this many cores, only by its own default. MPI must
/// have been started.
bool bound_by_launcher_default(int cores);

}  // namespace inlay
