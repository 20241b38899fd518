#pragma once

#include "codelets/base/codelet.hpp"
#include "codelets/base/product.hpp"

namespace inlay::codelets {

/// Sums are kept in FP32 for 16-bit inputs.
template <class In, class Out = In>
struct Gemm {
    static constexpr const char* name = "gemm";
    static constexpr bool divisible = true;
    Product<Compute<Out>> product;
    /// Of a GPU's multiprocessors. cuBLAS's 16-bit kernels keep all that they get until their end.
    double share_left_free = 0;

    [[nodiscard]] Cost cost(Shape a, Shape b, Shape c) const {
        return cost_of<In>(2 * c.entries() * double(a.cols),
                           a.entries() + b.entries() + c.entries());
    }
    void cpu(Block<const In> a, Block<const In> b, Block<Out> c) const;
    void cuda(gpu::Stream& stream, Block<const In> a, Block<const In> b, Block<Out> c) const;
};

template <class T>
void calibrate_gemm(const Workbench<T>& on, const auto& time) {
    time(Gemm<T>{{Compute<T>(1e-3), 1}}, read(on.panel.below(on.width)),
         read(on.tile.top(on.width)), readwrite(on.tile.below(on.width)));
}

}  // namespace inlay::codelets
