#pragma once

#include "codelets/batched/items.hpp"

namespace inlay::codelets {

/// P A = L U. It reports the first zero pivot.
template <class T>
struct FactorItemsLu {
    static constexpr Index panel = 32;
    static constexpr Index most_rows_on_a_core = 128;
    static constexpr Index most_rows_on_a_gpu = 512;  ///< A thread has each.
    Index rows_above = 0;                             ///< It is added to the pivots.

    /// A larger matrix must be cut into panels.
    static bool takes(const BatchWorker& on, Shape a) {
        return a.cols <= panel ||
               a.rows <= (on.stream != nullptr ? most_rows_on_a_gpu : most_rows_on_a_core);
    }
    void cpu(BatchWorker on, Items<T> a, Items<Index> pivots) const;
    void cuda(BatchWorker on, Items<T> a, Items<Index> pivots) const;
};

/// A = L L^H in the lower triangle. It reports the first pivot that is not positive, and leaves an
/// entry on the diagonal that is not.
template <class T>
struct FactorItemsCholesky {
    void cpu(BatchWorker on, Items<T> a) const;
    void cuda(BatchWorker on, Items<T> a) const;
};

}  // namespace inlay::codelets
