#pragma once

#include <limits>

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// A = U diag(values) V^H by cuSOLVER's gesvdp, which finds the eigenvectors of A's polar factor. A
/// is not wide, and its norm is near 1. All are column-major, and U is thin or full. A core calls
/// LAPACK.
template <class T>
struct PolarSvd {
    static constexpr const char* name = "polar_svd";

    /// cuSOLVER says how much it needs only once it has been loaded. For a small matrix that is
    /// more, and the stream's scratch memory serves.
    static Shape workspace(Shape a) { return {a.rows, 8 * a.cols + 1}; }
    /// cuSOLVER perturbs a matrix that it finds ill-conditioned, or fails. The values are then NaN.
    static bool is_accurate(Real<T> largest, Real<T> least) {
        return least > 10 * std::numeric_limits<Real<T>>::epsilon() * largest;
    }

    [[nodiscard]] Cost cost(Shape a, Shape /*values*/ = {}, Shape /*u*/ = {}, Shape /*v*/ = {},
                            Shape /*work*/ = {}) const {
        // Measured on an H100. Its steps grow longer as the matrix grows.
        const auto order = double(a.cols);
        return cost_of<T>(30 * a.entries() * order, 0, 1, 550 + 6.5 * order + a.entries() / 200);
    }
    void cpu(Block<const T> a, Block<Real<T>> values, Block<T> u, Block<T> v, Block<T> work) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<Real<T>> values, Block<T> u, Block<T> v,
              Block<T> work) const;
};

/// Timing it would load cuSOLVER, so its model learns from real calls.
template <class T>
void calibrate_polar_svd(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
