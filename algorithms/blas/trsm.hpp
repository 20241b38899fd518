#pragma once

#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// B = inverse(A) B for a triangular A. For the right side, transpose both.
template <class T>
void trsm(Graph& graph, Triangle triangle, Diagonal diagonal, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b);

}  // namespace inlay
