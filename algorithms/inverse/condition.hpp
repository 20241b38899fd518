#pragma once

#include <optional>

#include "inlay/factorization.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// With a triangle, A is Hermitian, and only that is read. It waits for the norm, and is
/// collective.
template <class T>
detail::OneNorm one_norm(Graph& graph, const TiledMatrix<T>& a, std::optional<Triangle> hermitian);

/// An estimate of 1 / (|A| |inverse(A)|) in the 1-norm, for A = L U. The order of A's rows changes
/// neither norm. It waits for its solves, and is collective.
template <class T>
double estimate_rcond(Graph& graph, const TiledMatrix<T>& lower, Diagonal diagonal_of_lower,
                      const TiledMatrix<T>& upper, detail::OneNorm of_matrix);

}  // namespace inlay
