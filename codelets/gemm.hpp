#pragma once

#include "codelets/codelet.hpp"

namespace inlay::codelets {

/// C = alpha A B + beta C. With a beta of 0, C is not read.
template <class T>
struct Gemm {
    static constexpr const char* name = "gemm";
    T alpha;
    T beta;

    [[nodiscard]] Cost cost(Shape a, Shape b, Shape c) const {
        return cost_of<T>(2 * c.entries() * double(a.cols),
                          a.entries() + b.entries() + c.entries());
    }
    void cpu(Block<const T> a, Block<const T> b, Block<T> c) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<const T> b, Block<T> c) const;
};

}  // namespace inlay::codelets
