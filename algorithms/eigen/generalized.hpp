#pragma once

#include "algorithms/eigen/eigen.hpp"

namespace inlay {

/// The eigenproblems of a Hermitian A and a positive definite B, of which this triangle is read.
template <class T>
struct Generalized {
    /// A becomes the matrix of the standard problem, from B's Cholesky factor, as in LAPACK's
    /// hegst.
    static void make_standard(Graph& graph, Pencil pencil, Triangle triangle,
                              const TiledMatrix<T>& a, const TiledMatrix<T>& factor);

    /// B becomes its factor, and A's triangle is lost.
    static EigenStatus solve(Graph& graph, Pencil pencil, Triangle triangle,
                             const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                             const EigenRequest<T>& request);
};

}  // namespace inlay
