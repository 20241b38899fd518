#pragma once

#include <cstring>

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// The eigenvalues of a small matrix by LAPACK or cuSOLVER, from its lower triangle, whose largest
/// entry is near 1. The vectors replace it, if they are wanted. `values` has one more entry, whose
/// bytes hold the vendor's info.
template <class T>
struct VendorHeev {
    static constexpr const char* name = "vendor_heev";
    bool vectors;
    /// For a second try on a GPU. Noise as small as rounding's leaves no column near underflow.
    bool dithers = false;

    /// cuSOLVER says how much it needs only once it has been loaded.
    [[nodiscard]] Shape workspace(Index order, bool on_gpu) const {
        return {order, on_gpu ? 4 * order + 1024 : (vectors ? 2 * order : 0) + 80};
    }
    [[nodiscard]] static int info_in(const Real<T>& last_value) {
        int info = 0;
        std::memcpy(&info, &last_value, sizeof info);
        return info;
    }

    /// Each column of its reduction takes a few launches, and reads all that is left of a triangle.
    [[nodiscard]] Cost cost(Shape a, Shape /*values*/ = {}, Shape /*work*/ = {}) const {
        const double cube = a.entries() * double(a.rows);
        return cost_of<T>((vectors ? 4 : 1) * cube, cube / 5, 0.7, 4 * double(a.rows));
    }
    void cpu(Block<T> a, Block<Real<T>> values, Block<T> work) const;
    void cuda(gpu::Stream& stream, Block<T> a, Block<Real<T>> values, Block<T> work) const;
};

/// Timing it would load cuSOLVER, so its model learns from real calls.
template <class T>
void calibrate_vendor_heev(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
