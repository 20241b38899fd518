#pragma once

#include "codelets/blas/syrk.hpp"
#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// The update on whole matrices, for any two distributions and layouts. As in BLAS, an alpha of 0
/// leaves A unread, and a beta of 0 leaves C unread.
template <class T>
void syrk(Graph& graph, codelets::Syrk<T> update, const TiledMatrix<T>& a, const TiledMatrix<T>& c);

/// The same for alpha A B^T + alpha B A^T, or if `hermitian` alpha A B^H + conj(alpha) B A^H.
template <class T>
void syr2k(Graph& graph, codelets::Syrk<T> update, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
           const TiledMatrix<T>& c);

}  // namespace inlay
