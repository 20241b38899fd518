#pragma once

#include "algorithms/blas/blas_plan.hpp"
#include "algorithms/common/movement.hpp"
#include "algorithms/lu/lu.hpp"
#include "algorithms/lu/lu_plan.hpp"
#include "algorithms/lu/solve.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// P A = L U.
template <class T>
struct Getrf {
    using Result = LuStatus;
    static constexpr const char* name = "getrf";
    static constexpr Roles operands{output<T>("A")};

    std::span<Index> pivots{};
    static constexpr std::tuple parameters{pivot_list(&Getrf::pivots)};

    [[nodiscard]] double flops(Shape a) const {
        const auto steps = double(std::min(a.rows, a.cols));
        return flop_weight<T> * (a.entries() * steps - steps * steps * steps / 3);
    }
    static void check(const MatrixInfo& /*a*/) {}
    static Plan plan(const Target& target, const MatrixInfo& a) { return plan_lu(target, a); }
    auto submit(Graph& graph, const TiledMatrix<T>& a, PanelWidth copy_width) const {
        return [found = factor(graph, a, copy_width)] { return LuStatus{found.get().first_zero}; };
    }

    HostValue<RowPivots> factor(Graph& graph, const TiledMatrix<T>& a,
                                PanelWidth copy_width) const {
        if (!copy_width) return factor_lu(graph, a, Updates::exact, pivots);
        const auto work =
            graph.matrix<T>(lu_distribution(a.shape(), *copy_width, a.grid()), Layout::row_major);
        inlay::copy(graph, a, work);
        auto found = factor_lu(graph, work, Updates::exact, pivots);
        inlay::copy(graph, work, a);
        return found;
    }
};

/// B = inverse(op(A)) B, from getrf's factors.
template <class T>
struct Getrs {
    using Result = void;
    static constexpr const char* name = "getrs";
    static constexpr Roles operands{input<T>("A"), output<T>("B")};

    Op op = Op::none;
    std::span<const Index> pivots{};
    static constexpr std::tuple parameters{agreed("op", &Getrs::op, "the operation"),
                                           pivot_list(&Getrs::pivots)};

    [[nodiscard]] double flops(Shape a, Shape b) const {
        return flop_weight<T> * 2 * a.entries() * double(b.cols);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b) { require_system(a, b); }
    static Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) {
        // In the tiles that getrf left, if a Factorization keeps them.
        return {{a.block ? plan_lu(target, a).tilings.front() : tiling_to_solve_with(target, a, b),
                 tiling_to_solve_for(target, b)}};
    }
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) const {
        solve_with_lu(graph, op, a, rows_of_pivots(pivots, a.rows()), b);
    }
};

/// getrf, and then getrs unless A is singular.
template <class T>
struct Gesv {
    using Result = LuStatus;
    static constexpr const char* name = "gesv";
    static constexpr Roles operands{output<T>("A"), output<T>("B")};

    std::span<Index> pivots{};
    static constexpr std::tuple parameters{pivot_list(&Gesv::pivots, Length::steps_or_none)};

    [[nodiscard]] double flops(Shape a, Shape b) const {
        return Getrf<T>{}.flops(a) + Getrs<T>{}.flops(a, b);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b) { require_system(a, b); }
    static Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) {
        return plan_lu(target, a).with(tiling_to_solve_for(target, b));
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                PanelWidth copy_width) const {
        const auto found = Getrf<T>{pivots}.factor(graph, a, copy_width);
        return [status = LuStatus{solve_unless_singular(graph, a, found, b)}] { return status; };
    }
};

/// Swaps row first + t with row pivots[t], for each t in turn.
template <class T>
struct Laswp {
    using Result = void;
    static constexpr const char* name = "laswp";
    static constexpr Roles operands{output<T>("A")};

    std::span<const Index> pivots;
    Index first;
    bool backwards;
    static constexpr std::tuple parameters{pivot_list(&Laswp::pivots, Length::any),
                                           agreed("first", &Laswp::first, "the first row"),
                                           agreed("backwards", &Laswp::backwards)};

    void check(const MatrixInfo& a) const {
        require(first >= 0 && std::ssize(pivots) <= a.rows - first,
                "{}, so there cannot be {} swaps from row {}", a, pivots.size(), first);
    }
    static Plan plan(const Target& target, const MatrixInfo& a) {
        return {.tilings = {tiling_for_sweep(target, a)}, .copies_parts = true};
    }
    void submit(Graph& graph, const TiledMatrix<T>& a) const {
        swap_rows(graph, {rows_of_pivots(pivots, a.rows()), first, backwards}, a);
    }
};

}  // namespace inlay::routines
