#pragma once

#include "runtime/graph/graph.hpp"

namespace inlay {

/// C = alpha A B + beta C, for a symmetric or Hermitian A of which this triangle is stored. For the
/// right side, transpose all three.
template <class T>
void symm(Graph& graph, Triangle triangle, bool hermitian, T alpha, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b, T beta, const TiledMatrix<T>& c);

}  // namespace inlay
