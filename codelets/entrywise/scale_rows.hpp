#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// B = diag(scales) A, between any two layouts or in place. B has A's type, or FP32's precision.
template <class From, class To = Single<From>>
struct ScaleRows {
    static constexpr const char* name = "scale_rows";

    [[nodiscard]] Cost cost(Shape /*scales*/, Shape from, Shape to) const {
        return cost_of<From>(from.entries(), from.entries() + to.entries(), 0.03);
    }
    void cpu(Block<const double> scales, Block<const From> from, Block<To> to) const;
    void cuda(gpu::Stream& stream, Block<const double> scales, Block<const From> from,
              Block<To> to) const;
};

template <class T>
void calibrate_scale_rows(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(ScaleRows<T>{}, read(on.numbers), read(on.tile), write(on.floats));
    }
}

}  // namespace inlay::codelets
