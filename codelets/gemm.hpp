#pragma once

#include "codelets/codelet.hpp"
#include "codelets/product.hpp"

namespace inlay::codelets {

/// Sums are kept in FP32 for 16-bit inputs.
template <class In, class Out = In>
struct Gemm {
    static constexpr const char* name = "gemm";
    Product<Compute<Out>> product;

    [[nodiscard]] Cost cost(Shape a, Shape b, Shape c) const {
        return cost_of<In>(2 * c.entries() * double(a.cols),
                           a.entries() + b.entries() + c.entries());
    }
    void cpu(Block<const In> a, Block<const In> b, Block<Out> c) const;
    void cuda(gpu::Stream& stream, Block<const In> a, Block<const In> b, Block<Out> c) const;
};

}  // namespace inlay::codelets
