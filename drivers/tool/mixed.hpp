#pragma once

#include "drivers/tool/workload.hpp"

namespace inlay::bench {

/// One right-hand side, and the workload's A, whose diagonal may be raised to dominate.
struct MixedSystem {
    MixedSystem(const Runtime& runtime, const Workload& load);

    RandomMatrix<double> a;
    RandomMatrix<double> b;
};

/// gesv_mixed with the updates that `type` names: s, t for TF32, or h.
Contender mixed_solve(const Runtime& runtime, const Workload& load, char type);

}  // namespace inlay::bench
