#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// One triangle of C = alpha A A^T + beta C. If `hermitian`, it is A A^H with real alpha and beta,
/// and then A must have C's layout.
template <class T>
struct Syrk {
    static constexpr const char* name = "syrk";
    Triangle triangle;
    T alpha;
    T beta;
    bool hermitian = false;

    [[nodiscard]] Cost cost(Shape a, Shape c) const {
        return cost_of<T>(c.entries() * double(a.cols), a.entries() + c.entries(), 0.9);
    }
    void cpu(Block<const T> a, Block<T> c) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<T> c) const;
};

template <class T>
void calibrate_syrk(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(Syrk<T>{Triangle::lower, T(1e-6), T(1)}, read(on.panel.transposed()),
             readwrite(on.tile.top(on.width)));
    }
}

}  // namespace inlay::codelets
