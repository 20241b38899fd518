#pragma once

#include "algorithms/blas/blas_plan.hpp"
#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/diagonal.hpp"
#include "algorithms/inverse/inverse.hpp"
#include "algorithms/inverse/inverse_plan.hpp"
#include "algorithms/lu/row_pivots.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// Calls `divide` unless A's diagonal has a zero. Returns what gives the status.
template <class T, class Divide>
auto unless_singular(Graph& graph, const TiledMatrix<T>& a, Diagonal diagonal, Divide divide) {
    const SolveStatus status{diagonal == Diagonal::unit ? 0 : first_zero(diagonal_of(graph, a))};
    if (!status.singular()) divide();
    return [status] { return status; };
}

/// B = inverse(op(A)) B, for a triangular A.
template <class T>
struct Trtrs {
    using Result = SolveStatus;
    static constexpr const char* name = "trtrs";
    static constexpr Roles operands{input<T>("A"), output<T>("B")};

    Triangle triangle = Triangle::upper;
    Op op = Op::none;
    Diagonal diagonal = Diagonal::non_unit;
    static constexpr std::tuple parameters{agreed("triangle", &Trtrs::triangle),
                                           agreed("op", &Trtrs::op, "the operation"),
                                           agreed("diagonal", &Trtrs::diagonal)};

    [[nodiscard]] double flops(Shape a, Shape b) const {
        return flop_weight<T> * b.entries() * double(a.rows);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b) { require_system(a, b); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) const {
        const bool flips = op != Op::none;
        return {{tiling_to_solve_with(target, a.transposed_if(flips), b).transposed_if(flips),
                 tiling_to_solve_for(target, b)}};
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) const {
        return unless_singular(graph, a.stored(), diagonal, [&] {
            if (op == Op::none) return trsm(graph, triangle, diagonal, a, b);
            trsm(graph, opposite(triangle), diagonal,
                 op == Op::adjoint ? a.adjoint() : a.transposed(), b);
        });
    }
};

/// A triangle becomes its inverse.
template <class T>
struct Trtri {
    using Result = SolveStatus;
    static constexpr const char* name = "trtri";
    static constexpr Roles operands{output<T>("A")};

    Triangle triangle = Triangle::lower;
    Diagonal diagonal = Diagonal::non_unit;
    static constexpr std::tuple parameters{agreed("triangle", &Trtri::triangle),
                                           agreed("diagonal", &Trtri::diagonal)};

    [[nodiscard]] WrittenTriangles written_triangles() const { return {triangle}; }
    [[nodiscard]] double flops(Shape a) const {
        return flop_weight<T> * a.entries() * double(a.rows) / 3;
    }
    static void check(const MatrixInfo& a) { require_square(a); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a) const {
        return {.tilings = {tiling_of_triangle(target, a, triangle, diagonal)},
                .workspace = square_workspace(a)};
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return unless_singular(graph, a, diagonal,
                               [&] { Inverse<T>::of_triangle(graph, triangle, diagonal, a); });
    }
};

/// potrf's factor becomes that triangle of the inverse.
template <class T>
struct Potri {
    using Result = SolveStatus;
    static constexpr const char* name = "potri";
    static constexpr Roles operands{output<T>("A")};

    Triangle triangle = Triangle::lower;
    static constexpr std::tuple parameters{agreed("triangle", &Potri::triangle)};

    [[nodiscard]] WrittenTriangles written_triangles() const { return {triangle}; }
    [[nodiscard]] double flops(Shape a) const { return 2 * Trtri<T>{}.flops(a); }
    static void check(const MatrixInfo& a) { require_square(a); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a) const {
        return Trtri<T>{triangle}.plan(target, a);
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a) const {
        return unless_singular(graph, a, Diagonal::non_unit, [&] {
            Inverse<T>::from_cholesky(graph, seen_as_lower(triangle, a));
        });
    }
};

/// getrf's factors become the inverse.
template <class T>
struct Getri {
    using Result = SolveStatus;
    static constexpr const char* name = "getri";
    static constexpr Roles operands{output<T>("A")};

    std::span<const Index> pivots{};
    static constexpr std::tuple parameters{pivot_list(&Getri::pivots)};

    [[nodiscard]] double flops(Shape a) const { return 4 * Trtri<T>{}.flops(a); }
    static void check(const MatrixInfo& a) { require_square(a); }
    static Plan plan(const Target& target, const MatrixInfo& a) { return plan_inverse(target, a); }
    auto submit(Graph& graph, const TiledMatrix<T>& a, PanelWidth width) const {
        const std::vector<Index> rows = rows_of_pivots(pivots, a.rows());
        return unless_singular(graph, a, Diagonal::non_unit,
                               [&] { Inverse<T>::from_lu(graph, a, rows, width.value()); });
    }
};

}  // namespace inlay::routines
