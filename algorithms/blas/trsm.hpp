#pragma once

#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// B = inverse(A) B for a triangular A. For the right side, transpose both.
template <class T>
void trsm(Graph& graph, Triangle triangle, Diagonal diagonal, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b);

/// B = A B, likewise.
template <class T>
void trmm(Graph& graph, Triangle triangle, Diagonal diagonal, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b);

/// As trsm, in one step, for a small A that is not unit. It goes whole to B's ranks.
template <class T>
void solve_with_block(Graph& graph, Triangle triangle, const TiledMatrix<T>& a,
                      const TiledMatrix<T>& b);

}  // namespace inlay
