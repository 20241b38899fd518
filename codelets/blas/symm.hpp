#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// C = alpha A B + beta C, from one triangle of A. B has C's layout, and so has a Hermitian A.
template <class T>
struct Symm {
    static constexpr const char* name = "symm";
    Triangle triangle;
    bool hermitian;
    T alpha;
    T beta;

    /// Measured: cuBLAS comes near GEMM's rate only in FP64, and with several columns.
    [[nodiscard]] Cost cost(Shape a, Shape b, Shape c) const {
        constexpr bool fp64 = sizeof(Real<T>) == sizeof(double);
        const double passes = fp64 && c.cols > 1 ? 0.5 : 10;
        return cost_of<T>(2 * a.entries() * double(c.cols),
                          passes * a.entries() + b.entries() + c.entries(), fp64 ? 0.95 : 0.55);
    }
    void cpu(Block<const T> a, Block<const T> b, Block<T> c) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<const T> b, Block<T> c) const;
};

/// It is always a whole call, so its model learns from real ones.
template <class T>
void calibrate_symm(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
