#include "codelets/batched/copy_items.hpp"

namespace inlay::codelets {

template <class T>
void CopyItems<T>::cpu(BatchWorker /*on*/, Items<const T> from, Items<T> to) const {
    using Value = Compute<T>;
    for (Index item = 0; item < to.count; ++item) {
        const Block<T> target = to[item];
        if (factor == Value(0)) {
            target.for_each([&](Index row, Index col) { target(row, col) = T(0); });
            continue;
        }
        const Block<const T> source = from[item];
        target.for_each([&](Index row, Index col) {
            const T entry = from.conjugated ? conjugate(source(row, col)) : source(row, col);
            target(row, col) = factor == Value(1) ? entry : T(factor * Value(entry));
        });
    }
}

template <class T>
void SwapItemsRows<T>::cpu(BatchWorker /*on*/, Items<const Index> pivots, Items<T> a) const {
    for (Index item = 0; item < a.count; ++item) {
        for (Index col = 0; col < a.cols(); ++col)
            swap_in_column(pivots[item].data, pivots.rows(), a[item], col);
    }
}

INLAY_INSTANTIATE_WITH_NARROW(CopyItems);
INLAY_INSTANTIATE(SwapItemsRows);

}  // namespace inlay::codelets
