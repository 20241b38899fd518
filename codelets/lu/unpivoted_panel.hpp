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

/// Right-looking on the top square, and then one solve for the rows below it. Halving would launch
/// three times as many kernels, and on a busy GPU each waits for a multiprocessor.
template <class T, class Runner, class Leaf>
void factor_unpivoted(const Runner& run, Math math, Index leaf, Block<T> a,
                      const Leaf& factor_leaf) {
    const auto solve_below = [&](Block<T> square, Block<T> below) {
        run(Trsm<T>{Triangle::lower, Diagonal::non_unit, math}, square.transposed(),
            below.transposed());
    };
    for (Index first = 0; first < a.cols; first += leaf) {
        const Index width = std::min(leaf, a.cols - first);
        const Index next = first + width;
        const Index rest = a.cols - next;
        const Block<T> square = a.sub(first, first, width, width);
        factor_leaf(square);
        if (rest == 0) break;
        const Block<T> lower = a.sub(next, first, rest, width);
        const Block<T> upper = a.sub(first, next, width, rest);
        solve_below(square, lower);
        run(Trsm<T>{Triangle::lower, Diagonal::unit}, square, upper);
        run(Gemm<T>{{T(-1), T(1), false, false, math}}, lower, upper,
            a.sub(next, next, rest, rest));
    }
    if (a.rows > a.cols) solve_below(a.row_range(0, a.cols), a.row_range(a.cols, a.rows - a.cols));
}

template <class T>
void calibrate_unpivoted_panel(const Workbench<T>& on, const auto& time) {
    if constexpr (std::is_same_v<T, float>)
        time(FactorUnpivotedPanel<T>{}, readwrite(on.panel), write(on.pivots));
}

}  // namespace inlay::codelets
