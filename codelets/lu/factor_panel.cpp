#include "codelets/lu/factor_panel.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "codelets/base/division.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/vendor/blas.hpp"
#include "runtime/base/crew.hpp"

namespace inlay::codelets {
namespace {

template <class T>
void divide(T* column, Index count, T pivot) {
    if (has_reciprocal(std::abs(pivot))) {
        const T reciprocal = T(1) / pivot;
        for (Index i = 0; i < count; ++i) column[i] *= reciprocal;
    } else {
        for (Index i = 0; i < count; ++i) column[i] = quotient(column[i], pivot);
    }
}

template <class T>
Nominee best_among(Block<T> panel, Range rows, Index col) {
    if (rows.empty()) return {};
    const Index row = rows.begin + blas::iamax<T>(panel.sub(rows.begin, col, rows.size(), 1));
    const T entry = panel(row, col);
    return {std::bit_cast<std::uint64_t>(
                double(std::abs(std::real(entry)) + std::abs(std::imag(entry)))),
            row};
}

/// Has the crew do `work` on the rows from `first` down. A member keeps its rows from call to call.
template <class T>
void on_rows_from(Block<T> panel, Index first, const Crew::Work& work) {
    Crew::divide(panel.rows, [&](int part, Range rows) {
        if (rows.end > first) work(part, {std::max(first, rows.begin), rows.end});
    });
}

/// Swaps the pivot into row j, and makes that a row of U as far as the leaf's end.
template <class T>
Index raise_pivot(Block<T> panel, Range leaf, Index j, Nominee best, const PanelHooks<T>& hooks) {
    std::array<T, core_leaf_width> room{};
    const std::span entries(room.data(), leaf.end - j);
    for (Index col = j; best.row != Nominee::nobody && col < leaf.end; ++col) {
        T& entry = entries[col - j] = panel(best.row, col);
        for (Index k = leaf.begin; k < j && col > j; ++k)
            entry -= panel(best.row, k) * panel(k, col);
    }
    const Winner winner = hooks.elect(j, best, entries);
    for (Index col = 0; winner.in_part != j && col < panel.cols; ++col)
        std::swap(panel(j, col), panel(winner.in_part, col));
    for (Index col = j; col < leaf.end; ++col) panel(j, col) = entries[col - j];
    return winner.in_panel;
}

/// Crout's order, so that each column is written once. The pass that updates a column also divides
/// the one before it.
template <class T>
void factor_leaf(Block<T> panel, Pivots<int> pivots, Range leaf, const PanelHooks<T>& hooks) {
    const auto finish_column = [&](Index j, Range rows) {
        if (panel(j, j) != T(0)) divide(&panel(rows.begin, j), rows.size(), panel(j, j));
    };
    std::vector<Nominee> nominees(Crew::size());
    for (Index j = leaf.begin; j < leaf.end; ++j) {
        const Index done = j - leaf.begin;
        std::ranges::fill(nominees, Nominee{});
        on_rows_from(panel, j, [&](int part, Range rows) {
            if (done > 0) {
                finish_column(j - 1, rows);
                blas::gemv(T(-1), panel.sub(rows.begin, leaf.begin, rows.size(), done),
                           panel.sub(leaf.begin, j, done, 1), T(1),
                           panel.sub(rows.begin, j, rows.size(), 1));
            }
            nominees[part] =
                best_among(panel, {std::max(rows.begin, hooks.first_candidate), rows.end}, j);
        });
        pivots.row(j) =
            int(raise_pivot(panel, leaf, j, std::ranges::min(nominees, &Nominee::beats), hooks));
        if (panel(j, j) == T(0) && pivots.first_zero() == 0) pivots.first_zero() = int(j + 1);
    }
    on_rows_from(panel, leaf.end,
                 [&](int /*part*/, Range rows) { finish_column(leaf.end - 1, rows); });
}

}  // namespace

template <class T>
void factor_on_core(Block<T> panel, Pivots<int> pivots, const PanelHooks<T>& hooks) {
    pivots.first_zero() = 0;
    factor_by_halves(
        panel, 0, panel.cols, hooks.leaf_width,
        [&](Index first, Index width) {
            factor_leaf(panel, pivots, {first, first + width}, hooks);
            hooks.after_leaf(panel.row_range(first, width));
        },
        [&](Block<const T> lower, Block<T> upper) {
            Trsm<T>{Triangle::lower, Diagonal::unit}.cpu(lower, upper);
            hooks.after_solve(upper);
        },
        [](Block<const T> a, Block<const T> b, Block<T> c) {
            Gemm<T>{{T(-1), T(1)}}.cpu(a, b, c);
        });
    for (int t = 0; t < pivots.count(); ++t) pivots.resolve(t, pivots.table.data);
}

template <class T>
void FactorPanel<T>::cpu(Block<T> panel, Block<int> table) const {
    factor_on_core<T>(panel, {table}, {});
}

#define INSTANTIATE(T) template decltype(factor_on_core<T>) factor_on_core<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE
INLAY_INSTANTIATE(FactorPanel);

}  // namespace inlay::codelets
