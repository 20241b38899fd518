#pragma once

#include <optional>

#include "algorithms/lu/lu.hpp"

namespace inlay {

struct Refinement {
    static constexpr int most_iterations = 50;  ///< HPL-MxP's limit.
    int iterations = 0;                         ///< Of the right-hand side that took most.
    bool converged = true;
};

/// B = inverse(A) B, by GMRES in FP64 on an LU in FP32, whose tiles are `panels`. It stops
/// when each row's residual is within max(8, sqrt N) 2^-52 of that row of |A| |x| + |b|. B changes
/// only if that is reached, so X is kept beside it until then. It waits for each iteration, and is
/// collective. With a triangle, A is Hermitian, only that is read, and the factorization is
/// Cholesky's.
template <class T>
Refinement solve_mixed(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                       const Distribution& panels, Updates updates,
                       std::optional<Triangle> hermitian = {},
                       Pivoting pivoting = Pivoting::partial);

}  // namespace inlay
