#pragma once

#include "runtime/base/block.hpp"

namespace inlay::codelets {

/// Where the row that ends at `position` began, if step t swaps row first + t with `rows[t]`.
INLAY_HOST_DEVICE inline int origin_of(int position, const int* rows, int first, int count) {
    for (int t = count - 1; t >= 0; --t) {
        const int other = rows[t];
        position = position == first + t ? other : position == other ? first + t : position;
    }
    return position;
}

/// A panel's pivots, as a column-major tile with a row for each of the panel's columns. Rows of
/// the matrix count from the panel's top.
template <class Int>
struct Pivots {
    static constexpr Index columns = 4;
    Block<Int> table;

    [[nodiscard]] INLAY_HOST_DEVICE int count() const { return int(table.rows); }
    /// The row that step t swaps with row t.
    [[nodiscard]] INLAY_HOST_DEVICE Int& row(Index t) const { return table(t, 0); }

    // The net effect of the swaps, which can be applied to all rows at once: row t receives row
    // source(t). If that lies below the top `count()` rows, it receives row filler(t) of the top.
    [[nodiscard]] INLAY_HOST_DEVICE Int& source(Index t) const { return table(t, 1); }
    [[nodiscard]] INLAY_HOST_DEVICE Int& filler(Index t) const { return table(t, 2); }

    /// The first column with a zero pivot, counted from 1; 0 if there is none.
    [[nodiscard]] INLAY_HOST_DEVICE Int& first_zero() const { return table(0, 3); }

    /// Works out source(t) and filler(t) from all the rows, or a nearer copy of them.
    INLAY_HOST_DEVICE void resolve(int t, const int* rows) const {
        const int from = origin_of(t, rows, 0, count());
        const int displaced = origin_of(from, rows, 0, count());
        source(t) = from;
        filler(t) = displaced;
    }
};

}  // namespace inlay::codelets
