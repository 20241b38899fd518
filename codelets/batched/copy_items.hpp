#pragma once

#include "codelets/batched/items.hpp"

namespace inlay::codelets {

/// To = factor From, for a From that may be To, or conjugated. A factor of 0 leaves From unread.
template <class T>
struct CopyItems {
    Compute<T> factor = 1;

    void cpu(BatchWorker on, Items<const T> from, Items<T> to) const;
    void cuda(BatchWorker on, Items<const T> from, Items<T> to) const;
};

/// Swaps row first + t with row pivots[t], counted from 1, for each t in turn.
template <class T>
struct SwapItemsRows {
    Index first = 0;
    bool backwards = false;

    template <class Entry>
    INLAY_HOST_DEVICE void swap_in_column(const Index* pivots, Index swaps, Block<Entry> a,
                                          Index col) const {
        for (Index step = 0; step < swaps; ++step) {
            const Index t = backwards ? swaps - 1 - step : step;
            const Entry moved = a(pivots[t] - 1, col);
            a(pivots[t] - 1, col) = a(first + t, col);
            a(first + t, col) = moved;
        }
    }
    void cpu(BatchWorker on, Items<const Index> pivots, Items<T> a) const;
    void cuda(BatchWorker on, Items<const Index> pivots, Items<T> a) const;
};

}  // namespace inlay::codelets
