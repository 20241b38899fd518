#include "codelets/cholesky/factor_cholesky.hpp"

#include "codelets/base/runner.hpp"

namespace inlay::codelets {
namespace {

template <class T>
void factor_unblocked(Block<T> a) {
    for (Index j = 0; j < a.rows; ++j) {
        const Real<T> pivot = std::real(a(j, j));
        a(j, j) = pivot;
        if (!is_positive(pivot)) return;
        const Real<T> root = std::sqrt(pivot);
        a(j, j) = root;
        for (Index row = j + 1; row < a.rows; ++row) a(row, j) /= root;
        for (Index col = j + 1; col < a.rows; ++col) {
            const T factor = conjugate(a(col, j));
            for (Index row = col; row < a.rows; ++row) a(row, col) -= a(row, j) * factor;
        }
    }
}

}  // namespace

template <class T>
void FactorCholesky<T>::cpu(Block<T> a) const {
    constexpr Index leaf = 16;
    cholesky_by_halves(OnCore{}, leaf, a, factor_unblocked<T>);
}

INLAY_INSTANTIATE(FactorCholesky);

}  // namespace inlay::codelets
