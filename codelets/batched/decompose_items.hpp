#pragma once
// Each item is scaled by a power of two first. One with a NaN or an infinity gives all NaNs.

#include "codelets/batched/items.hpp"

namespace inlay::codelets {

/// heev. It reports an item whose iteration does not end.
template <class T>
struct HeevItems {
    Triangle triangle;
    bool vectors;

    /// On a GPU. Measured: up to about here, cuSOLVER is slower.
    static constexpr Index largest_own = 80;
    static bool is_staged(Index order) { return order * (order + 6) * sizeof(T) <= (96 << 10); }
    /// On a GPU, for each item. cuSOLVER takes less at a time if this is too little.
    static Index workspace(Index order) {
        const Index copy = order * order * Index(sizeof(T));
        return order > largest_own ? 7 * copy + (5 << 18) : is_staged(order) ? 0 : copy;
    }

    void cpu(BatchWorker on, Items<T> a, Items<Real<T>> values) const;
    void cuda(BatchWorker on, Items<T> a, Items<Real<T>> values) const;
};

/// svd. It refuses an item whose iteration does not end.
template <class T>
struct SvdItems {
    static constexpr Index largest_on_a_gpu = 32;  ///< cuSOLVER takes no larger ones.

    /// On a GPU, for each item: a copy, all its vectors and values, and cuSOLVER's own.
    static Index workspace(Shape a) {
        const Index longer = std::max(a.rows, a.cols);
        return (6 * longer + 8) * (longer + 2) * Index(sizeof(T));
    }
    void cpu(BatchWorker on, Items<const T> a, Items<T> u, Items<T> vh,
             Items<Real<T>> values) const;
    void cuda(BatchWorker on, Items<const T> a, Items<T> u, Items<T> vh,
              Items<Real<T>> values) const;
};

}  // namespace inlay::codelets
