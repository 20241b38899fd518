#pragma once

#include "algorithms/common/diagonal.hpp"
#include "algorithms/inverse/inverse.hpp"
#include "algorithms/inverse/inverse_plan.hpp"
#include "algorithms/lu/row_pivots.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// Calls `invert` unless A's diagonal has a zero. Returns what gives the status.
template <class T, class Invert>
auto unless_singular(Graph& graph, const TiledMatrix<T>& a, Diagonal diagonal, Invert invert) {
    const SolveStatus status{diagonal == Diagonal::unit ? 0 : first_zero(diagonal_of(graph, a))};
    if (!status.singular()) invert();
    return [status] { return status; };
}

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

    [[nodiscard]] Triangle written_triangle() const { return triangle; }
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

    [[nodiscard]] Triangle written_triangle() const { return triangle; }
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
