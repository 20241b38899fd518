#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// Writes one number: the largest magnitude of any real or imaginary part. A NaN counts as
/// infinite.
template <class T>
struct Largest {
    static constexpr const char* name = "largest";

    [[nodiscard]] Cost cost(Shape a, Shape /*largest*/) const { return cost_of<T>(0, a.entries()); }
    void cpu(Block<const T> a, Block<double> largest) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<double> largest) const;
};

/// A tile's storage as columns of reals.
template <class T>
Block<const Real<T>> stored_reals(Block<const T> a) {
    constexpr Index parts = is_complex<T> ? 2 : 1;
    if (a.row_major) a = a.transposed();
    return {reinterpret_cast<const Real<T>*>(a.data), parts * a.rows, a.cols, parts * a.ld};
}

template <class T>
void calibrate_largest(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) time(Largest<T>{}, read(on.tile), write(on.numbers.top(1)));
}

}  // namespace inlay::codelets
