#pragma once

#include <cmath>

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

enum class VectorNorm { max, one, two };

/// The norm of two vectors end to end, from their own. A NaN in either stays.
INLAY_HOST_DEVICE inline double join_norms(VectorNorm kind, double a, double b) {
    if (kind == VectorNorm::one || a != a || b != b) return a + b;  // NOLINT(misc-redundant-*)
    if (kind == VectorNorm::two) return hypot(a, b);
    return a > b ? a : b;
}

/// Writes each row's norm into a single column.
template <class T>
struct RowNorms {
    static constexpr const char* name = "row_norms";
    VectorNorm kind;

    [[nodiscard]] Cost cost(Shape a, Shape /*norms*/) const {
        return cost_of<T>(a.entries(), a.entries(), 0.03);
    }
    void cpu(Block<const T> a, Block<double> norms) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<double> norms) const;
};

/// Sums = |A| W, where |A| has the moduli of A's entries. W and the sums are a few columns, stored
/// as columns. It has the norms' name, and so their model.
template <class T>
struct WeightedRowSums {
    static constexpr const char* name = RowNorms<T>::name;

    [[nodiscard]] Cost cost(Shape a, Shape /*weights*/, Shape sums) const {
        return RowNorms<T>{}.cost(a, sums);
    }
    void cpu(Block<const T> a, Block<const double> weights, Block<double> sums) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<const double> weights,
              Block<double> sums) const;
};

template <class T>
void calibrate_row_norms(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(RowNorms<T>{VectorNorm::one}, read(on.tile), write(on.numbers));
    }
}

}  // namespace inlay::codelets
