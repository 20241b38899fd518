#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// A = factor A. A factor of 0 writes zeros whatever A held.
template <class T>
struct Scale {
    static constexpr const char* name = "scale";
    Compute<T> factor;

    [[nodiscard]] Cost cost(Shape a) const { return cost_of<T>(a.entries(), 2 * a.entries()); }
    void cpu(Block<T> a) const;
    void cuda(gpu::Stream& stream, Block<T> a) const;
};

template <class T>
void calibrate_scale(const Workbench<T>& on, const auto& time) {
    time(Scale<T>{-1}, readwrite(on.tile));
}

}  // namespace inlay::codelets
