#include "codelets/lu/solve_by_inverse.hpp"

#include "codelets/blas/trsm.hpp"
#include "codelets/entrywise/scale.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/vendor/blas.hpp"

namespace inlay::codelets {

template <class T>
void InvertUnitLower<T>::cpu(Block<const T> lower, Block<T> inverse) const {
    const Index n = lower.rows;
    Scale<T>{T(0)}.cpu(inverse);
    for (Index i = 0; i < n; ++i) inverse(i, i) = T(1);
    // Columns further right start with more zeros, which need no solving.
    constexpr Index group = 64;
    for (Index first = 0; first < n; first += group) {
        Trsm<T>{Triangle::lower, Diagonal::unit}.cpu(
            lower.sub(first, first, n - first, n - first),
            inverse.sub(first, first, n - first, std::min(group, n - first)));
    }
    for (Index col = 0; col < n; ++col) {
        for (Index row = col; row < n; ++row) {
            if (!(std::abs(inverse(row, col)) <= largest_safe_inverse_entry)) inverse(0, n) = T(1);
        }
    }
}

template <class T>
void SwapAndSolve<T>::cpu(Block<const int> pivots, Block<const T> lower, Block<const T> inverse,
                          Block<T> tile) const {
    const Index n = lower.rows;
    SwapRows<T>{}.cpu(pivots, tile);
    if (inverse(0, n) == T(0)) {
        blas::trmm(Triangle::lower, Diagonal::unit, inverse.sub(0, 0, n, n), tile.row_range(0, n));
    } else {
        Trsm<T>{Triangle::lower, Diagonal::unit}.cpu(lower, tile.row_range(0, n));
    }
}

INLAY_INSTANTIATE(InvertUnitLower);
INLAY_INSTANTIATE(SwapAndSolve);

}  // namespace inlay::codelets
