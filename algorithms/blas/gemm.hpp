#pragma once

#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// C = alpha A B + beta C, for any three distributions. The largest operand stays where it is.
/// As in BLAS, an alpha of 0 leaves A and B unread, and a beta of 0 leaves C unread.
template <class In, class Out>
void gemm(Graph& graph, Compute<Out> alpha, const TiledMatrix<In>& a, const TiledMatrix<In>& b,
          Compute<Out> beta, const TiledMatrix<Out>& c, Math math = Math::exact);

}  // namespace inlay
