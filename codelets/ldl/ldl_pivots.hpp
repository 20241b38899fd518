#pragma once
// Bunch and Kaufman's pivots as LAPACK stores them, read into the form that a solve uses.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inlay/types.hpp"

namespace inlay::codelets {

/// What the pivots say of one column. "Last" and "top" follow the order of elimination.
struct LdlColumn {
    static constexpr int nowhere = -1;

    int begin = 0;  ///< The columns of its panel, which cuts no block of D.
    int end = 0;
    int mate = 0;     ///< The other column of its block, or itself.
    int partner = 0;  ///< The row that its block's last row is swapped with.
    // The net effect of the panel's swaps: this column's row receives row `source`, and row
    // `displaced`, which is below the top and no other column's, receives row `filler`.
    int source = 0;
    int displaced = nowhere;
    int filler = nowhere;
};

struct LdlPivots {
    Triangle triangle;
    std::vector<LdlColumn> columns;
    std::vector<Range> panels{};  ///< In the order of elimination.
    Index widest = 0;

    /// Why no factorization can have given these, if that is so.
    static std::optional<std::string> fault_in(Triangle triangle, std::span<const Index> pivots);
    /// Throws that.
    static void check(Triangle triangle, std::span<const Index> pivots);
    /// In panels of `width` columns, or one more. It checks them first.
    static std::shared_ptr<const LdlPivots> of(Triangle triangle, std::span<const Index> pivots,
                                               Index width);
};

}  // namespace inlay::codelets
