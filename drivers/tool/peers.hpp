#pragma once

// Other libraries, doing Inlay's work on Inlay's cores or GPU, with HPL's random entries.

#include "drivers/tool/contest.hpp"
#include "runtime/engine.hpp"

namespace inlay::bench {

/// LAPACK's dgesv, with a thread for each of the engine's CPU workers.
Contender threaded_gesv(const Engine& engine, Index order);

/// On the engine's first GPU. It is credited with the factorization alone, and does no solve.
Contender cusolver_getrf(const Engine& engine, Index order);
/// The ceiling for LU: a DGEMM large enough to reach the GPU's rate.
Contender cublas_ceiling(const Engine& engine);

/// pdgesv on all ranks. It first tries grids and block sizes, and keeps its best. Collective.
Contender scalapack_gesv(const Engine& engine, Index order);

#ifdef INLAY_WITH_SCALAPACK
constexpr bool has_scalapack = true;
#else
constexpr bool has_scalapack = false;
#endif

}  // namespace inlay::bench
