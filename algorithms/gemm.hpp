#pragma once

#include "runtime/graph.hpp"
#include "runtime/tiled_matrix.hpp"

namespace inlay {

/// A = factor A. A factor of 0 writes zeros whatever A held.
template <class T>
void scale(Graph& graph, T factor, const TiledMatrix<T>& a);

/// C = alpha A B + beta C, for any three distributions. The largest operand stays where it is.
/// As in BLAS, an alpha of 0 leaves A and B unread, and a beta of 0 leaves C unread.
template <class T>
void gemm(Graph& graph, T alpha, const TiledMatrix<T>& a, const TiledMatrix<T>& b, T beta,
          const TiledMatrix<T>& c);

}  // namespace inlay
