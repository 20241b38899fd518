#pragma once

#include <span>

#include "algorithms/lu/row_pivots.hpp"
#include "runtime/data/tiled_matrix.hpp"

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

/// The same after a factorization in this graph, for whose pivots it waits. Returns LAPACK's info,
/// and leaves B alone unless that is 0.
template <class T>
Index solve_unless_singular(Graph& graph, const TiledMatrix<T>& factors,
                            const HostValue<RowPivots>& found, const TiledMatrix<T>& b) {
    const auto& [rows, info] = found.wait(graph);
    if (info == 0) solve_with_lu(graph, Op::none, factors, rows, b);
    return info;
}

}  // namespace inlay
