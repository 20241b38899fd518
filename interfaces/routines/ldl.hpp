#pragma once
// Symmetric and Hermitian matrices that need not be definite. For real types the two are the same.

#include "algorithms/ldl/ldl.hpp"
#include "algorithms/ldl/ldl_plan.hpp"
#include "interfaces/routines/condition.hpp"

namespace inlay::routines {

/// A = L D L^H, or U D U^H, with transposes if it is symmetric.
template <class T, bool Hermitian>
struct FactorIndefinite {
    using Result = SolveStatus;
    static constexpr const char* name = Hermitian ? "hetrf" : "sytrf";
    static constexpr Roles operands{output<T>("A")};

    Triangle triangle = Triangle::lower;
    std::span<Index> pivots{};
    static constexpr std::tuple parameters{agreed("triangle", &FactorIndefinite::triangle),
                                           pivot_list(&FactorIndefinite::pivots)};

    [[nodiscard]] WrittenTriangles written_triangles() const { return {triangle}; }
    [[nodiscard]] double flops(Shape a) const {
        return flop_weight<T> * a.entries() * double(a.rows) / 3;
    }
    static void check(const MatrixInfo& a) { require_square(a); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a) const {
        return plan_ldl(target, triangle, a);
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, PanelWidth width) const {
        const LdlFactoring<T> ldl(graph, triangle, Hermitian, a, width.value(), pivots);
        return [found = ldl.found] { return SolveStatus{found.get().first_zero}; };
    }
};

/// B = inverse(A) B, from those factors.
template <class T, bool Hermitian>
struct SolveWithIndefinite {
    using Result = void;
    static constexpr const char* name = Hermitian ? "hetrs" : "sytrs";
    static constexpr Roles operands{input<T>("A"), output<T>("B")};

    Triangle triangle = Triangle::lower;
    std::span<const Index> pivots{};
    static constexpr std::tuple parameters{agreed("triangle", &SolveWithIndefinite::triangle),
                                           pivot_list(&SolveWithIndefinite::pivots)};

    [[nodiscard]] double flops(Shape a, Shape b) const {
        return flop_weight<T> * 2 * a.entries() * double(b.cols);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b) { require_system(a, b); }
    void check_pivots() const { codelets::LdlPivots::check(triangle, pivots); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) const {
        return plan_ldl_system(target, triangle, a, b);
    }
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                PanelWidth width) const {
        LdlSolver<T>(graph, triangle, Hermitian, a, pivots, width.value()).solve(b);
    }
};

/// The factorization, and then the solve unless A is singular.
template <class T, bool Hermitian>
struct SolveIndefinite {
    using Result = SolveStatus;
    static constexpr const char* name = Hermitian ? "hesv" : "sysv";
    static constexpr Roles operands{output<T>("A"), output<T>("B")};

    Triangle triangle = Triangle::lower;
    std::span<Index> pivots{};
    static constexpr std::tuple parameters{
        agreed("triangle", &SolveIndefinite::triangle),
        pivot_list(&SolveIndefinite::pivots, Length::steps_or_none)};

    [[nodiscard]] WrittenTriangles written_triangles() const { return {triangle}; }
    [[nodiscard]] double flops(Shape a, Shape b) const {
        return FactorIndefinite<T, Hermitian>{}.flops(a) +
               SolveWithIndefinite<T, Hermitian>{}.flops(a, b);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b) { require_system(a, b); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) const {
        Plan both = plan_ldl(target, triangle, a);
        const Plan solving = plan_ldl_system(target, triangle, a, b);
        both.workspace += solving.workspace;
        return std::move(both).with(solving.tilings.back());
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                PanelWidth width) const {
        const LdlFactoring<T> ldl(graph, triangle, Hermitian, a, width.value(), pivots);
        const BlockPivots& found = ldl.found.wait(graph);
        const SolveStatus status{found.first_zero};
        if (!status.singular())
            LdlSolver<T>(graph, triangle, Hermitian, ldl.factors, found.pivots, *width).solve(b);
        return [status] { return status; };
    }
};

/// An estimate of 1 / (norm(A) norm(inverse(A))) in the 1-norm, from the factors.
template <class T, bool Hermitian>
struct ConditionOfIndefinite {
    using Result = ConditionStatus;
    static constexpr const char* name = Hermitian ? "hecon" : "sycon";
    static constexpr Roles operands{input<T>("A")};

    Triangle triangle = Triangle::lower;
    std::span<const Index> pivots{};
    double norm = 1;
    static constexpr std::tuple parameters{
        agreed("triangle", &ConditionOfIndefinite::triangle),
        pivot_list(&ConditionOfIndefinite::pivots),
        agreed("norm", &ConditionOfIndefinite::norm, "the norm")};

    [[nodiscard]] double flops(Shape a) const { return flops_of_estimate<T>(a, 2); }
    void check(const MatrixInfo& a) const {
        require_square(a);
        require_norm(norm);
    }
    void check_pivots() const { codelets::LdlPivots::check(triangle, pivots); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a) const {
        Plan solves = plan_ldl_solves(target, triangle, a, 1);
        solves.workspace += plan_estimate(target, a).workspace;
        return solves;
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, PanelWidth width) const {
        const LdlSolver<T> solver(graph, triangle, Hermitian, a, pivots, width.value());
        return giving_rcond(Condition<T>::estimate(
            graph, a, triangle, {norm},
            [&](Op op, const TiledMatrix<T>& column) { solver.solve(column, op); }));
    }
};

template <class T>
using Sytrf = FactorIndefinite<T, false>;
template <class T>
using Hetrf = FactorIndefinite<T, true>;
template <class T>
using Sytrs = SolveWithIndefinite<T, false>;
template <class T>
using Hetrs = SolveWithIndefinite<T, true>;
template <class T>
using Sysv = SolveIndefinite<T, false>;
template <class T>
using Hesv = SolveIndefinite<T, true>;
template <class T>
using Sycon = ConditionOfIndefinite<T, false>;
template <class T>
using Hecon = ConditionOfIndefinite<T, true>;

}  // namespace inlay::routines
