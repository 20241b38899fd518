#include "codelets/lu/unpivoted_panel.hpp"

#include "codelets/base/runner.hpp"

namespace inlay::codelets {

template <class T>
void FactorUnpivotedPanel<T>::cpu(Block<T> panel, Block<int> table) const {
    table.for_each([&](Index t, Index column) { table(t, column) = int(t); });
    Pivots<int>{table}.first_zero() = 0;
    constexpr Index leaf = 32;
    factor_unpivoted(OnCore{}, math, leaf, panel, [](Block<T> a) {
        for (Index j = 0; j < a.cols; ++j) {
            for (Index row = j + 1; row < a.rows; ++row) {
                a(row, j) /= a(j, j);
                for (Index col = j + 1; col < a.cols; ++col) a(row, col) -= a(row, j) * a(j, col);
            }
        }
    });
}

template struct FactorUnpivotedPanel<float>;

}  // namespace inlay::codelets
