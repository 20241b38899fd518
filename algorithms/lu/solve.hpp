#pragma once

#include <span>

#include "algorithms/lu/pivot_record.hpp"
#include "codelets/lu/permute_rows.hpp"
#include "runtime/data/tiled_matrix.hpp"

namespace inlay {

/// Step t swaps row first + t with `rows[t]`. All count from 0.
struct Swaps {
    std::span<const Index> rows;
    Index first = 0;
    bool backwards = false;
};

/// Where each row that moves ends up.
std::shared_ptr<const std::vector<codelets::RowMove>> net_moves(const Swaps& swaps);

template <class T>
void swap_rows(Graph& graph, const Swaps& swaps, const TiledMatrix<T>& a);

/// B = inverse(op(A)) B, from A's LU factors and pivot rows.
template <class T>
void solve_with_lu(Graph& graph, Op op, const TiledMatrix<T>& factors,
                   std::span<const Index> pivot_rows, const TiledMatrix<T>& b);

/// The same after a factorization in this graph, for whose pivots it waits. Returns LAPACK's info,
/// and leaves B alone unless that is 0.
template <class T>
Index solve_unless_singular(Graph& graph, const TiledMatrix<T>& factors, const PivotRecord& record,
                            const TiledMatrix<T>& b) {
    record.wait(graph);
    if (record.first_zero() == 0) solve_with_lu(graph, Op::none, factors, record.rows(), b);
    return record.first_zero();
}

}  // namespace inlay
