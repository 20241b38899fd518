#pragma once

#include <vector>

#include "codelets/blas/trsm.hpp"

namespace inlay::codelets {

/// The T of I - V T V^H, from V^H V, which is lost. With D = diag(tau), and N the part of V^H V
/// above the diagonal, T = inverse(I + D N) D.
template <class T>
struct FormTriangle {
    static constexpr const char* name = Trsm<T>::name;
    static constexpr bool divisible = true;
    static constexpr Trsm<T> solve{Triangle::upper, Diagonal::unit};
    std::vector<T> tau;

    [[nodiscard]] Cost cost(Shape gram, Shape t) const { return solve.cost(gram, t); }
    void cpu(Block<T> gram, Block<T> t) const;
    void cuda(gpu::Stream& stream, Block<T> gram, Block<T> t) const;
};

/// It has TRSM's name, and so its model.
template <class T>
void calibrate_form_triangle(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
