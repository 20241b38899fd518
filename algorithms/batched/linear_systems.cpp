#include "algorithms/batched/linear_systems.hpp"

#include "codelets/batched/batched_gemm.hpp"
#include "codelets/batched/factor_items.hpp"
#include "codelets/batched/solve_items.hpp"

namespace inlay {
namespace {

using codelets::BatchWorker;
using codelets::Failing;
using codelets::Items;
using codelets::SolveItems;

constexpr Items<const Index> no_pivots{};
constexpr Index leaf_order = 64;

template <class T>
SolveItems<T> with_lu(Op op, Failing failing) {
    if (op == Op::none)
        return {2, {{Triangle::lower, Diagonal::unit}, {Triangle::upper}}, false, failing};
    const bool conjugated = op == Op::adjoint;
    return {2,
            {{Triangle::lower, Diagonal::non_unit, true, conjugated},
             {Triangle::upper, Diagonal::unit, true, conjugated}},
            true,
            failing};
}

template <class T>
SolveItems<T> with_cholesky(Triangle triangle, Failing failing) {
    const bool lower = triangle == Triangle::lower;
    return {2,
            {{Triangle::lower, Diagonal::non_unit, !lower, !lower},
             {Triangle::upper, Diagonal::non_unit, lower, lower}},
            false,
            failing};
}

/// B = inverse(factor) B, with products between the halves.
template <class T>
void divide_by_halves(const BatchWorker& on, codelets::TriangularFactor factor, Items<const T> a,
                      Items<T> b) {
    const Index order = a.rows();
    if (order <= leaf_order) return on(SolveItems<T>{1, {factor}}, a, no_pivots, b);
    const Index middle = round_up(order / 2, leaf_order / 2);
    Range first{0, middle};
    Range second{middle, order};
    if (factor.triangle == Triangle::upper) std::swap(first, second);
    const auto rows_of_b = [&](Range rows) { return b.sub(rows.begin, 0, rows.size(), b.cols()); };
    const auto divide = [&](Range part) {
        divide_by_halves(on, factor, a.sub(part.begin, part.begin, part.size(), part.size()),
                         rows_of_b(part));
    };
    divide(first);
    on(codelets::GemmItems<T>{{-1, 1, is_complex<T> && factor.conjugated != a.conjugated}},
       (factor.transposed ? a.transposed() : a)
           .sub(second.begin, first.begin, second.size(), first.size()),
       rows_of_b(first), rows_of_b(second));
    divide(second);
}

/// For a solve in which no item can fail.
template <class T>
void solve_items(const BatchWorker& on, SolveItems<T> solve, Items<const T> a,
                 Items<const Index> pivots, Items<T> b) {
    const std::span factors(solve.factors, solve.factor_count);
    // A product conjugates only a matrix that it also transposes.
    const auto has_product = [&](const codelets::TriangularFactor& factor) {
        return !is_complex<T> || factor.conjugated == a.conjugated ||
               (a.like.row_major != factor.transposed) != b.like.row_major;
    };
    if (a.rows() <= leaf_order || b.cols() < leaf_order ||
        !std::ranges::all_of(factors, has_product))
        return on(solve, a, pivots, b);
    solve.factor_count = 0;
    if (!pivots.empty() && !solve.swaps_last) on(solve, a, pivots, b);
    for (const codelets::TriangularFactor& factor : factors) divide_by_halves(on, factor, a, b);
    if (solve.swaps_last) on(solve, a, pivots, b);
}

/// Factors these columns from their diagonal down, by halves.
template <class T>
void factor_columns_of_items(const BatchWorker& on, Items<T> a, Range cols, Items<Index> pivots) {
    using Leaf = codelets::FactorItemsLu<T>;
    const auto [first, end] = cols;
    const Index last_step = std::min(end, a.rows());
    const auto part = [&](Range its_rows, Range its_cols) {
        return a.sub(its_rows.begin, its_cols.begin, its_rows.size(), its_cols.size());
    };
    const auto pivots_of = [&](Range steps) { return pivots.sub(steps.begin, 0, steps.size(), 1); };
    if (const Items<T> panel = part({first, a.rows()}, cols); Leaf::takes(on, panel.shape()))
        return on(Leaf{first}, panel, pivots_of({first, last_step}));

    const Index middle = first + round_up((last_step - first) / 2, Leaf::panel);
    const Range left{first, middle};
    const Range right{middle, end};
    const Range below{middle, a.rows()};
    factor_columns_of_items(on, a, left, pivots);
    on(codelets::SwapItemsRows<T>{first}, pivots_of(left), part({0, a.rows()}, right));
    solve_items<T>(on, {1, {{Triangle::lower, Diagonal::unit}}}, part(left, left), no_pivots,
                   part(left, right));
    on(codelets::GemmItems<T>{{-1, 1}}, part(below, left), part(left, right), part(below, right));
    factor_columns_of_items(on, a, right, pivots);
    on(codelets::SwapItemsRows<T>{middle}, pivots_of({middle, last_step}),
       part({0, a.rows()}, left));
}

}  // namespace

template <class T>
void BatchedSystems<T>::getrf(Worker on, Items<T> a, Items<Index> pivots) {
    if (codelets::FactorItemsLu<T>::takes(on, a.shape()))
        return on(codelets::FactorItemsLu<T>{}, a, pivots);
    factor_columns_of_items(on.silent(), a, {0, a.cols()}, pivots);
    const Index steps = pivots.rows();
    on(SolveItems<T>{.failing = Failing::zero, .reports = true}, a.sub(0, 0, steps, steps),
       no_pivots, a.sub(0, 0, steps, 0));
}

template <class T>
void BatchedSystems<T>::getrs(Worker on, Op op, Items<const T> a, Items<const Index> pivots,
                              Items<T> b) {
    solve_items(on, with_lu<T>(op, Failing::none), a, pivots, b);
}

template <class T>
void BatchedSystems<T>::gesv(Worker on, Items<T> a, Items<Index> pivots, Items<T> b) {
    if (pivots.empty()) pivots = on.take<Index>({a.rows(), 1}, a.count);
    getrf(on, a, pivots);
    on(with_lu<T>(Op::none, Failing::zero), a, pivots, b);
}

template <class T>
void BatchedSystems<T>::getri(Worker on, Items<T> a, Items<const Index> pivots) {
    SolveItems<T> invert = with_lu<T>(Op::none, Failing::zero);
    invert.reports = invert.inverts = true;
    on(invert, a, pivots, a);
}

template <class T>
void BatchedSystems<T>::potrf(Worker on, Triangle triangle, Items<T> a) {
    on(codelets::FactorItemsCholesky<T>{}, triangle == Triangle::lower ? a : a.transposed());
}

template <class T>
void BatchedSystems<T>::potrs(Worker on, Triangle triangle, Items<const T> a, Items<T> b) {
    solve_items(on, with_cholesky<T>(triangle, Failing::none), a, no_pivots, b);
}

template <class T>
void BatchedSystems<T>::posv(Worker on, Triangle triangle, Items<T> a, Items<T> b) {
    potrf(on, triangle, a);
    on(with_cholesky<T>(triangle, Failing::not_positive), a, no_pivots, b);
}

template <class T>
void BatchedSystems<T>::trsm(Worker on, Side side, Triangle triangle, Diagonal diagonal, T alpha,
                             Items<const T> a, Items<T> b) {
    if (alpha != T(1)) on(codelets::CopyItems<T>{alpha}, b, b);
    if (alpha == T(0)) return;
    const bool left = side == Side::left;
    solve_items<T>(on, {1, {{left ? triangle : opposite(triangle), diagonal, !left}}}, a, no_pivots,
                   left ? b : b.transposed());
}

INLAY_INSTANTIATE(BatchedSystems);

}  // namespace inlay
