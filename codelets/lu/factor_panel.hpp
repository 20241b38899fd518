#pragma once

#include <span>
#include <tuple>

#include "codelets/base/codelet.hpp"
#include "codelets/lu/pivots.hpp"

namespace inlay::codelets {

/// LU with partial pivoting of a column-major panel that is at least as tall as it is wide.
/// Zero and subnormal pivots are treated as LAPACK's getf2 does.
template <class T>
struct FactorPanel {
    static constexpr const char* name = "factor_panel";
    static constexpr bool divisible = true;
    Math math = Math::exact;

    [[nodiscard]] Cost cost(Shape panel, Shape /*pivots*/) const {
        const auto width = double(panel.cols);
        return cost_of<T>(width * width * (double(panel.rows) - width / 3), 6 * panel.entries(),
                          0.7, width);
    }
    void cpu(Block<T> panel, Block<int> table) const;
    void cuda(gpu::Stream& stream, Block<T> panel, Block<int> table) const;
};

constexpr Index widest_leaf = 32;
constexpr Index core_leaf_width = 8;  // such columns of a tall panel still fit in a core's L2 cache

/// A row that could become the pivot.
struct Nominee {
    static constexpr Index nobody = -1;

    std::uint64_t magnitude = 0;  ///< A non-negative double's bits, which order as it does.
    Index row = nobody;

    /// Among equals the first row wins, as in LAPACK.
    [[nodiscard]] bool beats(const Nominee& other) const {
        return std::tuple(row != nobody, magnitude, -row) >
               std::tuple(other.row != nobody, other.magnitude, -other.row);
    }
};

/// A column's pivot.
struct Winner {
    std::uint64_t magnitude;
    Index in_panel;
    Index in_part;  ///< The row that it takes the place of here: the diagonal's, if it lies
                    ///< elsewhere.
};

/// Where a panel's other ranks have their say. By default there are none.
template <class T>
struct PanelHooks {
    Index leaf_width = core_leaf_width;  ///< At most that.
    Index first_candidate = 0;           ///< Rows above it are never nominated.
    /// Gets the best of column j, with its entries to the leaf's end, which it may replace.
    std::function<Winner(Index j, Nominee best, std::span<T> entries)> elect =
        [](Index /*j*/, Nominee best, std::span<T> /*entries*/) {
            return Winner{best.magnitude, best.row, best.row};
        };
    /// These may change a leaf's pivot rows, and a block of U, as soon as they are known.
    std::function<void(Block<T>)> after_leaf = [](Block<T> /*pivot_rows*/) {};
    std::function<void(Block<T>)> after_solve = [](Block<T> /*upper*/) {};
};

/// The CPU body.
template <class T>
void factor_on_core(Block<T> panel, Pivots<int> pivots, const PanelHooks<T>& hooks);

/// The recursion of both bodies, on `width` columns from `first`. `factor_leaf(first, width)`
/// factors narrow columns and swaps their rows across the whole panel.
template <class T, class Leaf, class Solve, class Subtract>
void factor_by_halves(Block<T> panel, Index first, Index width, Index leaf, const Leaf& factor_leaf,
                      const Solve& solve, const Subtract& subtract_product) {
    if (width <= leaf) return factor_leaf(first, width);
    const Index left = round_up(width / 2, leaf);
    const Index right = width - left;
    const Index middle = first + left;
    factor_by_halves(panel, first, left, leaf, factor_leaf, solve, subtract_product);
    const Block<T> upper = panel.sub(first, middle, left, right);
    solve(panel.sub(first, first, left, left), upper);
    subtract_product(panel.sub(middle, first, panel.rows - middle, left), upper,
                     panel.sub(middle, middle, panel.rows - middle, right));
    factor_by_halves(panel, middle, right, leaf, factor_leaf, solve, subtract_product);
}

template <class T>
void calibrate_factor_panel(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(FactorPanel<T>{}, readwrite(on.panel), write(on.pivots));
    }
}

}  // namespace inlay::codelets
