#pragma once

#include "drivers/tool/workload.hpp"

namespace inlay::bench {

/// The workload through Inlay's public routines, with its error and workspace. Collective.
Contender inlay_on(const Runtime& runtime, const Workload& load, char type);

}  // namespace inlay::bench
