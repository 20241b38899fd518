#pragma once

#include <span>

#include "runtime/graph.hpp"
#include "runtime/tiled_matrix.hpp"

namespace inlay {

/// Step t swaps row first + t with `rows[t]`. All count from 0.
struct Swaps {
    std::span<const Index> rows;
    Index first = 0;
    bool backwards = false;
};

template <class T>
void swap_rows(Graph& graph, const Swaps& swaps, const TiledMatrix<T>& a);

/// B = inverse(op(A)) B, from A's LU factors and pivot rows.
template <class T>
void solve_with_lu(Graph& graph, Op op, const TiledMatrix<T>& factors,
                   std::span<const Index> pivot_rows, const TiledMatrix<T>& b);

}  // namespace inlay
