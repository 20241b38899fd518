#include "codelets/lu/factor_panel.hpp"

#include "codelets/base/division.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/vendor/blas.hpp"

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

/// Left-looking, so that each column is written once.
template <class T>
void factor_leaf(Block<T> panel, Pivots<int> pivots, Index first, Index width,
                 const std::function<Index(Index)>& raise_pivot) {
    for (Index j = first; j < first + width; ++j) {
        for (Index k = first; k < j; ++k) {
            for (Index i = k + 1; i < j; ++i) panel(i, j) -= panel(i, k) * panel(k, j);
        }
        const Block<T> column = panel.sub(j, j, panel.rows - j, 1);
        if (j > first) {
            blas::gemv(T(-1), panel.sub(j, first, column.rows, j - first),
                       panel.sub(first, j, j - first, 1), T(1), column);
        }
        pivots.row(j) = int(raise_pivot(j));
        if (panel(j, j) != T(0)) {
            divide(column.data + 1, column.rows - 1, panel(j, j));
        } else if (pivots.first_zero() == 0) {
            pivots.first_zero() = int(j + 1);
        }
    }
}

}  // namespace

template <class T>
void factor_on_core(Block<T> panel, Pivots<int> pivots,
                    const std::function<Index(Index)>& raise_pivot) {
    pivots.first_zero() = 0;
    factor_by_halves(
        panel, 0, panel.cols, core_leaf_width,
        [&](Index first, Index width) { factor_leaf(panel, pivots, first, width, raise_pivot); },
        [](Block<const T> lower, Block<T> upper) {
            Trsm<T>{Triangle::lower, Diagonal::unit}.cpu(lower, upper);
        },
        [](Block<const T> a, Block<const T> b, Block<T> c) { blas::gemm(T(-1), a, b, T(1), c); });
    for (int t = 0; t < pivots.count(); ++t) pivots.resolve(t, pivots.table.data);
}

template <class T>
void FactorPanel<T>::cpu(Block<T> panel, Block<int> table) const {
    factor_on_core<T>(panel, {table}, [&](Index j) {
        const Index row = j + blas::iamax<T>(panel.sub(j, j, panel.rows - j, 1));
        for (Index col = 0; col < panel.cols; ++col) std::swap(panel(j, col), panel(row, col));
        return row;
    });
}

#define INSTANTIATE(T) \
    template void factor_on_core(Block<T>, Pivots<int>, const std::function<Index(Index)>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE
INLAY_INSTANTIATE(FactorPanel);

}  // namespace inlay::codelets
