#pragma once

// Other libraries, doing Inlay's work on Inlay's cores or GPU, with HPL's random entries.

#include "drivers/tool/workload.hpp"
#include "runtime/engine.hpp"

namespace inlay::bench {

/// LAPACK's dgesv, with a thread for each of the engine's CPU workers.
Contender threaded_gesv(const Engine& engine, Index order);

/// BLAS or LAPACK with as many threads, where they have the type.
std::vector<Contender> host_peers(const Runtime& runtime, const Workload& load, char type);

/// cuBLAS or cuSOLVER on the first GPU, with the data already there.
std::vector<Contender> gpu_peers(const Runtime& runtime, const Workload& load, char type);
/// On HPL's matrix. It is credited with the factorization alone, and does no solve.
Contender cusolver_getrf(const Engine& engine, Index order);
/// cusolverDnDSgesv, DXgesv or DHgesv, for the type s, t or h.
Contender cusolver_mixed(const Runtime& runtime, const Workload& load, char type);
/// The ceiling for LU: a DGEMM large enough to reach the GPU's rate.
Contender cublas_ceiling(const Engine& engine);

/// pdgesv on all ranks. It first tries grids and block sizes, and keeps its best. Collective.
Contender scalapack_gesv(const Engine& engine, Index order);

/// pdgemm or pdtrsm, tuned likewise.
std::vector<Contender> scalapack_peers(const Engine& engine, const Workload& load, char type);

#ifdef INLAY_WITH_SCALAPACK
constexpr bool has_scalapack = true;
#else
constexpr bool has_scalapack = false;
#endif

}  // namespace inlay::bench
