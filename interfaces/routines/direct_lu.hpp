#pragma once
// LU of a matrix that is one panel, or one panel and columns to its right, on one stream.

#include "codelets/blas/trsm.hpp"
#include "codelets/entrywise/copy.hpp"
#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "inlay/routines.hpp"

namespace inlay::routines {

/// Up to this many steps, the chain of pivots sets the time, and look-ahead has nothing to hide.
constexpr Index most_direct_steps = 3072;

/// With a B, that is solved for unless A is singular.
template <class T, class Direct>
LuStatus factor_directly(Direct& run, Block<T> a, std::span<Index> pivots, Block<T> b = {}) {
    const Index steps = std::min(a.rows, a.cols);
    const Block<T> left = a.sub(0, 0, a.rows, steps);
    const Block<T> square = a.sub(0, 0, steps, steps);
    const Block<T> panel = a.row_major ? run.template scratch<T>({a.rows, steps}) : left;
    const Block<int> table = run.template scratch<int>({steps, codelets::Pivots<int>::columns});
    const auto eliminate = [&](Block<T> columns) {
        const auto at_once = Index(gpu::usual_scratch / sizeof(T) / (steps + 16) / 16 * 16);
        for (Index col = 0; col < columns.cols; col += at_once)
            run(codelets::SwapRows<T>{}, table,
                columns.sub(0, col, steps, std::min(at_once, columns.cols - col)));
        run(codelets::Trsm<T>{Triangle::lower, Diagonal::unit}, square, columns);
    };

    const auto copy = codelets::Copy<T>::all_of({a.rows, steps});
    if (a.row_major) run(copy, left, panel);
    run(codelets::FactorPanel<T>{}, panel, table);
    if (a.row_major) run(copy, panel, left);
    if (a.cols > steps) eliminate(a.sub(0, steps, steps, a.cols - steps));

    std::vector<int> on_host = run.read(table);
    const codelets::Pivots<int> found{{on_host.data(), steps, table.cols, steps}};
    for (Index t = 0; t < steps && !pivots.empty(); ++t) pivots[t] = found.row(t) + 1;
    if (b.cols > 0 && found.first_zero() == 0) {
        eliminate(b);
        run(codelets::Trsm<T>{Triangle::upper, Diagonal::non_unit}, square, b);
    }
    return {found.first_zero()};
}

}  // namespace inlay::routines
