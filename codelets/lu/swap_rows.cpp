#include "codelets/lu/swap_rows.hpp"

#include <algorithm>

namespace inlay::codelets {

template <class T>
void SwapRows<T>::cpu(Block<const int> table, Block<T> tile) const {
    const Pivots<const int> pivots{table};
    if (tile.row_major) {
        for (Index t = 0; t < pivots.count(); ++t) {
            if (pivots.row(t) == t) continue;
            std::swap_ranges(&tile(t, 0), &tile(t, 0) + tile.cols, &tile(pivots.row(t), 0));
        }
        return;
    }
    const int* rows = &pivots.row(0);
    for (Index col = 0; col < tile.cols; ++col) {
        T* column = &tile(0, col);
        for (Index t = 0; t < pivots.count(); ++t) std::swap(column[t], column[rows[t]]);
    }
}

INLAY_INSTANTIATE(SwapRows);

}  // namespace inlay::codelets
