#pragma once

#include "codelets/batched/copy_items.hpp"

namespace inlay::codelets {

/// A triangle of A, or of its transpose.
struct TriangularFactor {
    Triangle triangle;  ///< After it has been transposed.
    Diagonal diagonal = Diagonal::non_unit;
    bool transposed = false;
    bool conjugated = false;  ///< Beside A's own conjugation.
};

/// Which entry of A's diagonal makes an item fail. Its B is then left alone.
enum class Failing { none, zero, not_positive };

/// Divides B by each factor in turn. If there are pivots, B's rows are swapped by them first, or
/// afterwards and backwards. An item with a pivot that is no row is refused.
template <class T>
struct SolveItems {
    int factor_count = 0;
    TriangularFactor factors[2]{};
    bool swaps_last = false;
    Failing failing = Failing::none;
    bool reports = false;
    /// For getri: B starts as the identity. It is then A itself, and a GPU's workspace holds a copy
    /// of a large one.
    bool inverts = false;

    template <class R>
    [[nodiscard]] INLAY_HOST_DEVICE bool fails_at(R real_part, R magnitude) const {
        return failing == Failing::zero ? magnitude == 0
                                        : failing == Failing::not_positive && !(real_part > 0);
    }
    void cpu(BatchWorker on, Items<const T> a, Items<const Index> pivots, Items<T> b) const;
    void cuda(BatchWorker on, Items<const T> a, Items<const Index> pivots, Items<T> b) const;
};

}  // namespace inlay::codelets
