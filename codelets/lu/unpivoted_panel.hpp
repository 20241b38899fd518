#pragma once

#include "codelets/blas/gemm.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/lu/factor_panel.hpp"

namespace inlay::codelets {

/// FactorPanel with no swaps, for a matrix that needs none. A zero pivot gives infinities.
template <class T>
struct FactorUnpivotedPanel {
    static constexpr const char* name = "factor_unpivoted";
    Math math = Math::exact;

    [[nodiscard]] Cost cost(Shape panel, Shape pivots) const {
        Cost like_pivoted = FactorPanel<T>{}.cost(panel, pivots);
        like_pivoted.steps /= 3;
        return like_pivoted;
    }
    void cpu(Block<T> panel, Block<int> table) const;
    void cuda(gpu::Stream& stream, Block<T> panel, Block<int> table) const;
};

/// Halves the top square until `factor_leaf` can take it. The rows below a square are one solve.
template <class T, class Runner, class Leaf>
void factor_unpivoted(const Runner& run, Math math, Index leaf, Block<T> a,
                      const Leaf& factor_leaf) {
    const Block<T> square = a.row_range(0, a.cols);
    if (a.cols <= leaf) {
        factor_leaf(square);
    } else {
        const Index half = round_up(a.cols / 2, leaf);
        const Index rest = a.cols - half;
        const Block<T> upper = square.sub(0, half, half, rest);
        const Block<T> corner = square.sub(half, half, rest, rest);
        factor_unpivoted(run, math, leaf, square.sub(0, 0, a.cols, half), factor_leaf);
        run(Trsm<T>{Triangle::lower, Diagonal::unit, math}, square.sub(0, 0, half, half), upper);
        run(Gemm<T>{{T(-1), T(1), false, false, math}}, square.sub(half, 0, rest, half), upper,
            corner);
        factor_unpivoted(run, math, leaf, corner, factor_leaf);
    }
    if (a.rows == a.cols) return;
    run(Trsm<T>{Triangle::lower, Diagonal::non_unit, math}, square.transposed(),
        a.row_range(a.cols, a.rows - a.cols).transposed());
}

template <class T>
void calibrate_unpivoted_panel(const Workbench<T>& on, const auto& time) {
    if constexpr (std::is_same_v<T, float>)
        time(FactorUnpivotedPanel<T>{}, readwrite(on.panel), write(on.pivots));
}

}  // namespace inlay::codelets
