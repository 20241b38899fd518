#include "codelets/lu/factor_panel.hpp"

#include "codelets/base/division.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/vendor/blas.hpp"

namespace inlay::codelets {
namespace {

constexpr Index panel_leaf = 8;  // such columns of a tall panel still fit in a core's L2 cache

template <class T>
void divide(T* column, Index count, T pivot) {
    if (has_reciprocal(std::abs(pivot))) {
        const T reciprocal = T(1) / pivot;
        for (Index i = 0; i < count; ++i) column[i] *= reciprocal;
    } else {
        for (Index i = 0; i < count; ++i) column[i] = quotient(column[i], pivot);
    }
}

/// Left-looking, so that each column is written once.
template <class T>
void factor_leaf(Block<T> panel, Pivots<int> pivots, Index first, Index width) {
    for (Index j = first; j < first + width; ++j) {
        for (Index k = first; k < j; ++k) {
            for (Index i = k + 1; i < j; ++i) panel(i, j) -= panel(i, k) * panel(k, j);
        }
        const Block<T> column = panel.sub(j, j, panel.rows - j, 1);
        if (j > first) {
            blas::gemv(T(-1), panel.sub(j, first, column.rows, j - first),
                       panel.sub(first, j, j - first, 1), T(1), column);
        }
        const Index pivot_row = j + blas::iamax<T>(column);
        pivots.row(j) = int(pivot_row);
        for (Index col = 0; col < panel.cols; ++col) {
            std::swap(panel(j, col), panel(pivot_row, col));
        }
        if (panel(j, j) != T(0)) {
            divide(column.data + 1, column.rows - 1, panel(j, j));
        } else if (pivots.first_zero() == 0) {
            pivots.first_zero() = int(j + 1);
        }
    }
}

}  // namespace

template <class T>
void FactorPanel<T>::cpu(Block<T> panel, Block<int> table) const {
    const Pivots<int> pivots{table};
    pivots.first_zero() = 0;
    factor_by_halves(
        panel, 0, panel.cols, panel_leaf,
        [&](Index first, Index width) { factor_leaf(panel, pivots, first, width); },
        [](Block<const T> lower, Block<T> upper) {
            Trsm<T>{Triangle::lower, Diagonal::unit}.cpu(lower, upper);
        },
        [](Block<const T> a, Block<const T> b, Block<T> c) { blas::gemm(T(-1), a, b, T(1), c); });
    for (int t = 0; t < pivots.count(); ++t) pivots.resolve(t, table.data);
}

INLAY_INSTANTIATE(FactorPanel);

}  // namespace inlay::codelets
