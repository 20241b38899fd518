#pragma once

#include "algorithms/common/plan.hpp"

namespace inlay {

/// For the factorization of A. Its tasks keep to a GPU that has room for all of A, or else to the
/// cores. Throws if there are none.
Plan plan_ldl(const Target& target, Triangle triangle, const MatrixInfo& a);
/// Likewise for solves with the factors, of so many columns at a time.
Plan plan_ldl_solves(const Target& target, Triangle triangle, const MatrixInfo& a, Index columns);
/// For B = inverse(A) B.
Plan plan_ldl_system(const Target& target, Triangle triangle, const MatrixInfo& a,
                     const MatrixInfo& b);

/// Of a solve's panels, from that of the factorization's.
inline Index ldl_solve_width(Index width, bool has_gpus) {
    return width * (has_gpus ? tuning::ldl_panels_in_gpu_solve : tuning::ldl_panels_in_core_solve);
}

}  // namespace inlay
