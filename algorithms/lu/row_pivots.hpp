#pragma once

#include <algorithm>
#include <random>
#include <span>

#include "algorithms/common/host_value.hpp"
#include "codelets/lu/pivots.hpp"
#include "runtime/base/error.hpp"

namespace inlay {

/// `none` is for floats.
enum class Pivoting { partial, none };

/// What a factorization has found, on every rank of the matrix's grid.
struct RowPivots {
    std::vector<Index> rows;  ///< Step i swapped row i with rows[i].
    Index first_zero = 0;     ///< LAPACK's info.
};

/// Room for a factorization's pivots. A graph that has no entries finds none, and so it gets those
/// of a random matrix, which decide how many rows travel.
inline RowPivots pivots_to_come(const Graph& graph, Index steps, Index rows) {
    RowPivots pivots{std::vector<Index>(steps)};
    std::minstd_rand random;
    for (Index step = 0; !graph.has_entries() && step < steps; ++step)
        pivots.rows[step] = step + Index(random()) % (rows - step);
    return pivots;
}

/// Of a panel that has these rows. Unless `callers` is empty, it gets them too, counted
/// from 1 as in LAPACK.
inline void take_pivots(Graph& graph, const Tile<int>& table, const HostValue<RowPivots>& pivots,
                        Range rows, std::span<Index> callers) {
    pivots.take_in(graph, table, [rows, callers](RowPivots& all, Block<const int> entries) {
        // After a failure the table holds anything, but the same on all ranks. They must still
        // agree on the messages that follow, so the rows are kept in range.
        const codelets::Pivots<const int> found{entries};
        for (Index t = 0; t < found.count(); ++t) {
            const Index step = rows.begin + t;
            all.rows[step] = std::clamp(rows.begin + found.row(t), step, rows.end - 1);
            if (all.first_zero == 0 && found.first_zero() == t + 1) all.first_zero = step + 1;
            if (!callers.empty()) callers[step] = all.rows[step] + 1;
        }
    });
}

/// LAPACK's pivots, counted from 0. Throws for one that is not among this many rows.
inline std::vector<Index> rows_of_pivots(std::span<const Index> pivots, Index rows) {
    std::vector<Index> from_zero;
    from_zero.reserve(pivots.size());
    for (const Index pivot : pivots) {
        require(pivot >= 1 && pivot <= rows, "pivots[{}] is {}, outside rows 1 to {}",
                from_zero.size(), pivot, rows);
        from_zero.push_back(pivot - 1);
    }
    return from_zero;
}

}  // namespace inlay
