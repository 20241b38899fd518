#pragma once

#include "algorithms/lu/lu.hpp"
#include "algorithms/mixed/coefficients.hpp"

namespace inlay {

struct Refinement {
    static constexpr int most_iterations = 50;  ///< HPL-MxP's limit.
    int iterations = 0;                         ///< Of the right-hand side that took most.
    bool converged = true;
};

/// B = inverse(A) B, by GMRES in FP64 on a factorization in FP32, which it makes in `factors`. It
/// stops when each row's residual is within max(8, sqrt N) 2^-52 of that row of |A| |x| + |b|. B
/// changes only if that is reached, so X is kept beside it until then. It waits for each iteration,
/// and is collective. The factors are Cholesky's for a definite A, and otherwise LU's.
template <class T>
Refinement solve_mixed(Graph& graph, const Coefficients<T>& a, const TiledMatrix<T>& b,
                       const TiledMatrix<Single<T>>& factors, Updates updates,
                       Pivoting pivoting = Pivoting::partial);

}  // namespace inlay
