#pragma once

#include "codelets/entrywise/fill_random.hpp"
#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// A = factor A. A factor of 0 writes zeros whatever A held.
template <class T>
void scale(Graph& graph, Compute<T> factor, const TiledMatrix<T>& a);

/// B = factor A, for any two distributions and types. An A of one row or column is repeated.
template <class From, class To>
void expand(Graph& graph, Wide<To> factor, const TiledMatrix<From>& a, const TiledMatrix<To>& b);

template <class T>
void conjugate_entries(Graph& graph, const TiledMatrix<T>& a);

template <class T>
void fill_random(Graph& graph, codelets::RandomField field, const TiledMatrix<T>& a);

}  // namespace inlay
