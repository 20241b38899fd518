#pragma once

#include "runtime/graph/graph.hpp"

namespace inlay {

/// An estimate of 1 / (|A| |inverse(A)|) in the 1-norm, for A = L U. The order of A's rows changes
/// neither norm. It waits for the graph, and is collective.
template <class T>
double estimate_rcond(Graph& graph, const TiledMatrix<T>& lower, Diagonal diagonal_of_lower,
                      const TiledMatrix<T>& upper);

}  // namespace inlay
