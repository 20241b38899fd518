#pragma once
// The solvers on one stream, for interfaces/call/direct.hpp. The whole matrix is then one panel.

#include "algorithms/lu/solve.hpp"
#include "codelets/cholesky/factor_cholesky.hpp"
#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "inlay/routines.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// B = inverse(op(A)) B, for this triangle of A.
template <class T, class Direct>
void substitute_directly(Direct& run, Op op, codelets::Trsm<T> solve, Block<T> a, Block<T> b) {
    auto conjugate = codelets::Copy<T>::all_of({b.rows, b.cols});
    conjugate.conjugate = is_complex<T> && op == Op::adjoint;
    if (op != Op::none) solve.triangle = opposite(solve.triangle);
    if (conjugate.conjugate) run(conjugate, b, b);
    run(solve, op == Op::none ? a : a.transposed(), b);
    if (conjugate.conjugate) run(conjugate, b, b);
}

template <class T, class Direct>
void solve_with_lu_directly(Direct& run, Op op, Block<T> a, std::span<const Index> pivot_rows,
                            Block<T> b) {
    const codelets::Trsm<T> lower{Triangle::lower, Diagonal::unit};
    const codelets::Trsm<T> upper{Triangle::upper, Diagonal::non_unit};
    const bool plain = op == Op::none;
    const codelets::PermuteRows<T> permute{net_moves({pivot_rows, 0, !plain})};
    if (plain) run(permute, b);
    substitute_directly(run, op, plain ? lower : upper, a, b);
    substitute_directly(run, op, plain ? upper : lower, a, b);
    if (!plain) run(permute, b);
}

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

template <class T, class Direct>
CholeskyStatus factor_definite_directly(Direct& run, Triangle triangle, Block<T> a) {
    run(codelets::FactorCholesky<T>{}, triangle == Triangle::lower ? a : a.transposed());
    const std::vector<T> diagonal = run.read(Block<T>{a.data, 1, a.rows, a.ld + 1});
    const auto bad = std::ranges::find_if_not(diagonal, codelets::is_positive<T>);
    return {bad == diagonal.end() ? 0 : bad - diagonal.begin() + 1};
}

template <class T, class Direct>
void solve_definite_directly(Direct& run, Triangle triangle, Block<T> factor, Block<T> b) {
    const codelets::Trsm<T> solve{triangle, Diagonal::non_unit};
    const bool lower = triangle == Triangle::lower;
    substitute_directly(run, lower ? Op::none : Op::adjoint, solve, factor, b);
    substitute_directly(run, lower ? Op::adjoint : Op::none, solve, factor, b);
}

}  // namespace inlay::routines
