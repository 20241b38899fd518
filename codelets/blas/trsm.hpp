#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// B = inverse(A) B by substitution. The other side and the transposes are views of this one.
template <class T>
struct Trsm {
    static constexpr const char* name = "trsm";
    static constexpr bool divisible = true;
    /// For up to so many, the CUDA body is one kernel, and may take the stream's scratch memory.
    static constexpr Index few_columns = 4;
    Triangle triangle;
    Diagonal diagonal;
    Math math = Math::exact;  ///< Of the products between its halves.

    [[nodiscard]] Cost cost(Shape a, Shape b) const {
        return cost_of<T>(a.entries() * double(b.cols), a.entries() / 2 + 2 * b.entries(), 0.6,
                          double(a.rows) / 20);
    }
    void cpu(Block<const T> a, Block<T> b) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<T> b) const;

    /// B = inverse(A) `source` in one kernel, which does nothing if `*needed` is 0 on the
    /// device. It lets a CUDA body fall back on substitution without asking the host.
    void cuda_if(gpu::Stream& stream, const T* needed, Block<const T> a, Block<const T> source,
                 Block<T> b) const;
};

/// Halves the triangle until `solve` can take it, so that most of the flops are in `subtract`.
template <class T, class Solve, class Subtract>
void solve_by_halves(Triangle triangle, Index leaf, Block<const T> a, Block<T> b,
                     const Solve& solve, const Subtract& subtract_product) {
    if (a.rows <= leaf) return solve(a, b);
    const Index half = round_up(a.rows / 2, leaf);
    const bool lower = triangle == Triangle::lower;
    const Index first = lower ? 0 : half;
    const Index first_size = lower ? half : a.rows - half;
    const Index second = lower ? half : 0;
    const Index second_size = a.rows - first_size;
    const Block<T> solved = b.row_range(first, first_size);
    const Block<T> rest = b.row_range(second, second_size);
    solve_by_halves(triangle, leaf, a.sub(first, first, first_size, first_size), solved, solve,
                    subtract_product);
    subtract_product(a.sub(second, first, second_size, first_size), solved, rest);
    solve_by_halves(triangle, leaf, a.sub(second, second, second_size, second_size), rest, solve,
                    subtract_product);
}

template <class T>
void calibrate_trsm(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(Trsm<T>{Triangle::lower, Diagonal::unit}, read(on.triangle),
             readwrite(on.tile.top(on.width)));
    }
}

}  // namespace inlay::codelets
