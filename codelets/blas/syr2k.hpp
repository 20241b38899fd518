#pragma once

#include <algorithm>

#include "codelets/blas/syrk.hpp"

namespace inlay::codelets {

/// One triangle of C = alpha A B^T + alpha B A^T + beta C, or the Hermitian form of that. A and B
/// have one layout, which in the Hermitian form is C's.
template <class T>
struct Syr2k {
    static constexpr const char* name = "syr2k";
    Syrk<T> update;

    /// Measured: cuBLAS does not divide the sums, so a small C leaves most of a GPU idle.
    [[nodiscard]] Cost cost(Shape a, Shape b, Shape c) const {
        constexpr double filling_a_gpu = 1 << 20;
        constexpr double at_best = sizeof(Real<T>) == sizeof(double) ? 0.95 : 0.65;
        return cost_of<T>(2 * c.entries() * double(a.cols), a.entries() + b.entries() + c.entries(),
                          at_best * std::min(1.0, c.entries() / filling_a_gpu));
    }
    void cpu(Block<const T> a, Block<const T> b, Block<T> c) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<const T> b, Block<T> c) const;
};

/// It is always a whole call, so its model learns from real ones.
template <class T>
void calibrate_syr2k(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
