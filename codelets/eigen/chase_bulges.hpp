#pragma once

#include "codelets/eigen/bulges.hpp"

namespace inlay::codelets {

/// Makes the first columns of a Hermitian band tridiagonal and real, with a sweep for each. If
/// there is a second tile, it gets the sweeps' bundles. Each sweep runs two steps behind the last.
template <class T>
struct ChaseBulges {
    static constexpr const char* name = "chase_bulges";
    static constexpr bool divisible = true;
    Index sweeps;

    [[nodiscard]] Cost cost(Shape band, Shape /*bundles*/ = {}) const {
        const double columns = double(sweeps) * (double(band.cols) - double(sweeps) / 2);
        return cost_of<T>(12 * band_width * columns, 3 * band_width * columns, 0.3,
                          2 * double(sweeps) + double(band.cols) / band_width);
    }
    void cpu(Block<T> band, Block<T> bundles = {}) const;
    void cuda(gpu::Stream& stream, Block<T> band, Block<T> bundles = {}) const;
};

template <class T>
void calibrate_chase_bulges(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>)
        time(ChaseBulges<T>{band_width}, readwrite(on.band), write(on.bundles));
}

}  // namespace inlay::codelets
