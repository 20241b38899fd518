#pragma once

#include "inlay/types.hpp"

namespace inlay {

/// A rectangle of a column-major store, seen as it is or transposed.
struct Window {
    Range rows;  ///< As seen: of a transposed window, these are the store's columns.
    Range cols;
    bool transposed = false;

    [[nodiscard]] Window sub(Range sub_rows, Range sub_cols) const {
        return {{rows.begin + sub_rows.begin, rows.begin + sub_rows.end},
                {cols.begin + sub_cols.begin, cols.begin + sub_cols.end},
                transposed};
    }
    [[nodiscard]] Window flipped() const { return {cols, rows, !transposed}; }
};

}  // namespace inlay
