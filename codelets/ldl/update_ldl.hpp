#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// One triangle of A -= L W^T, for column-major L and W.
template <class T>
struct UpdateLdl {
    static constexpr const char* name = "update_ldl";
    static constexpr bool divisible = true;
    Triangle triangle;

    [[nodiscard]] Cost cost(Shape l, Shape /*w*/, Shape a) const {
        return cost_of<T>(a.entries() * double(l.cols), a.entries() / 2 + 2 * l.entries(), 0.8);
    }
    void cpu(Block<const T> l, Block<const T> w, Block<T> a) const;
    void cuda(gpu::Stream& stream, Block<const T> l, Block<const T> w, Block<T> a) const;
};

template <class T>
void calibrate_update_ldl(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(UpdateLdl<T>{Triangle::lower}, read(on.triangle), read(on.triangle),
             readwrite(on.square));
    }
}

}  // namespace inlay::codelets
