#include "codelets/lu/factor_panel.hpp"

#include <algorithm>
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

/// Left-looking, so that each column is written once. The pass that updates a column also divides
/// the one before it.
template <class T>
void factor_leaf(Block<T> panel, Pivots<int> pivots, Range leaf, Index first_candidate,
                 const RaisePivot& raise_pivot) {
    const auto finish_column = [&](Index j, Range rows) {
        if (panel(j, j) != T(0)) divide(&panel(rows.begin, j), rows.size(), panel(j, j));
    };
    std::vector<Nominee> nominees(Crew::size());
    for (Index j = leaf.begin; j < leaf.end; ++j) {
        const Index done = j - leaf.begin;
        for (Index k = leaf.begin; k < j; ++k) {
            for (Index i = k + 1; i < j; ++i) panel(i, j) -= panel(i, k) * panel(k, j);
        }
        std::ranges::fill(nominees, Nominee{});
        on_rows_from(panel, j, [&](int part, Range rows) {
            if (done > 0) {
                finish_column(j - 1, rows);
                blas::gemv(T(-1), panel.sub(rows.begin, leaf.begin, rows.size(), done),
                           panel.sub(leaf.begin, j, done, 1), T(1),
                           panel.sub(rows.begin, j, rows.size(), 1));
            }
            nominees[part] =
                best_among(panel, {std::max(rows.begin, first_candidate), rows.end}, j);
        });
        pivots.row(j) = int(raise_pivot(j, std::ranges::min(nominees, &Nominee::beats)));
        if (panel(j, j) == T(0) && pivots.first_zero() == 0) pivots.first_zero() = int(j + 1);
    }
    on_rows_from(panel, leaf.end,
                 [&](int /*part*/, Range rows) { finish_column(leaf.end - 1, rows); });
}

}  // namespace

template <class T>
void factor_on_core(Block<T> panel, Pivots<int> pivots, Index first_candidate,
                    const RaisePivot& raise_pivot, const AfterSolve<T>& after_solve) {
    pivots.first_zero() = 0;
    factor_by_halves(
        panel, 0, panel.cols, core_leaf_width,
        [&](Index first, Index width) {
            factor_leaf(panel, pivots, {first, first + width}, first_candidate, raise_pivot);
        },
        [&](Block<const T> lower, Block<T> upper) {
            Trsm<T>{Triangle::lower, Diagonal::unit}.cpu(lower, upper);
            if (after_solve) after_solve(upper);
        },
        [](Block<const T> a, Block<const T> b, Block<T> c) {
            Gemm<T>{{T(-1), T(1)}}.cpu(a, b, c);
        });
    for (int t = 0; t < pivots.count(); ++t) pivots.resolve(t, pivots.table.data);
}

template <class T>
void FactorPanel<T>::cpu(Block<T> panel, Block<int> table) const {
    factor_on_core(panel, {table}, 0, [&](Index j, Nominee best) {
        for (Index col = 0; col < panel.cols; ++col) std::swap(panel(j, col), panel(best.row, col));
        return best.row;
    });
}

#define INSTANTIATE(T)                                                            \
    template void factor_on_core(Block<T>, Pivots<int>, Index, const RaisePivot&, \
                                 const AfterSolve<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE
INLAY_INSTANTIATE(FactorPanel);

}  // namespace inlay::codelets
