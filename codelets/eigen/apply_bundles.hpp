#pragma once

#include "codelets/eigen/bulges.hpp"

namespace inlay::codelets {

/// Z = Q Z, where Q is the product of the reflectors that `ChaseBulges` made in so many sweeps. Z
/// is column-major, and has the rows of their band.
template <class T>
struct ApplyBundles {
    static constexpr const char* name = "apply_bundles";
    Index sweeps;

    [[nodiscard]] Cost cost(Shape bundles, Shape z) const {
        constexpr double for_a_column = 4 * Bundle::rows * Bundle::size;
        return cost_of<T>(for_a_column * double(bundles.cols) * double(z.cols),
                          bundles.entries() + 2 * z.entries(), 0.7);
    }
    void cpu(Block<const T> bundles, Block<T> z) const;
    void cuda(gpu::Stream& stream, Block<const T> bundles, Block<T> z) const;
};

template <class T>
void calibrate_apply_bundles(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>)
        time(ApplyBundles<T>{band_width}, read(on.bundles), readwrite(on.tile.transposed()));
}

}  // namespace inlay::codelets
