#pragma once
// A sum of m terms, taken in turn, is wrong by up to m / 4 epsilons where they round alike, as in a
// constant or evenly rising column. So BLAS sums only short runs of rows here, and those sums are
// added with compensation.

#include <algorithm>
#include <bit>
#include <cmath>

#include "codelets/blas/gemm.hpp"

namespace inlay::codelets {

/// C = alpha A^H B, with an error that does not grow with the height. A and C are column-major.
/// The CUDA body takes the stream's scratch memory, but never enlarges it.
template <class T>
struct InnerProducts {
    static constexpr const char* name = Gemm<T>::name;
    static constexpr bool divisible = true;
    /// The last bytes of that memory keep their values.
    static constexpr std::size_t spared_scratch = std::size_t{2} << 20;
    T alpha = 1;

    [[nodiscard]] Cost cost(Shape a, Shape b, Shape c) const {
        return Gemm<T>{}.cost({a.cols, a.rows}, b, c);
    }
    void cpu(Block<const T> a, Block<const T> b, Block<T> c) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<const T> b, Block<T> c) const;

private:
    /// The plain product of some rows.
    [[nodiscard]] Product<T> product(T beta) const { return {alpha, beta, is_complex<T>}; }

    /// Each run reads and writes all of C, so a larger C has longer runs. On an H100, runs of 2048
    /// rows cost a large C up to 40% more than one GEMM, and runs of 4096 mostly under 6%.
    static Index rows_in_a_run(Block<T> c) {
        const auto side = std::size_t(std::sqrt(Shape{c.rows, c.cols}.entries()));
        return std::clamp<Index>(Index(8 * std::bit_floor(side)), 16, 4096);
    }
};

/// It has GEMM's name, and so its model.
template <class T>
void calibrate_inner_products(const Workbench<T>& /*on*/, const auto& /*time*/) {}

}  // namespace inlay::codelets
