#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// B = A B for a triangular A. The other side and the transposes are views of this one.
template <class T>
struct Trmm {
    static constexpr const char* name = "trmm";
    static constexpr bool divisible = true;
    Triangle triangle;
    Diagonal diagonal = Diagonal::non_unit;

    [[nodiscard]] Cost cost(Shape a, Shape b) const {
        return cost_of<T>(a.entries() * double(b.cols), a.entries() / 2 + 2 * b.entries(), 0.8);
    }
    void cpu(Block<const T> a, Block<T> b) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<T> b) const;
};

template <class T>
void calibrate_trmm(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(Trmm<T>{Triangle::lower, Diagonal::unit}, read(on.triangle),
             readwrite(on.tile.top(on.width)));
    }
}

}  // namespace inlay::codelets
