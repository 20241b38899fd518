#pragma once

#include "algorithms/common/host_record.hpp"
#include "algorithms/inverse/inverse.hpp"
#include "algorithms/lu/pivot_record.hpp"
#include "inlay/routines.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// Calls `invert` unless A's diagonal has a zero. Returns what gives the status.
template <class T, class Invert>
auto unless_singular(Graph& graph, const TiledMatrix<T>& a, Diagonal diagonal, Invert invert) {
    const SolveStatus status{diagonal == Diagonal::unit ? 0 : diagonal_of(graph, a)->first_zero()};
    if (!status.singular()) invert();
    return [status] { return status; };
}

/// A triangle becomes its inverse.
template <class T>
struct Trtri {
    using Result = SolveStatus;
    static constexpr const char* name = "trtri";
    static constexpr std::array operands{output<T>("A")};

    Triangle triangle = Triangle::lower;
    Diagonal diagonal = Diagonal::non_unit;

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("the triangle", triangle), Agreed("the diagonal", diagonal));
    }
    [[nodiscard]] Triangle written_triangle() const { return triangle; }
    [[nodiscard]] double flops(Shape a) const {
        return flop_weight<T> * a.entries() * double(a.rows) / 3;
    }
    void check(const Argument& a) const;
    std::tuple<TiledMatrix<T>> tile(Call& call, const Argument& a) const;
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
    static constexpr std::array operands{output<T>("A")};

    Triangle triangle = Triangle::lower;

    [[nodiscard]] auto terms() const { return std::tuple(Agreed("the triangle", triangle)); }
    [[nodiscard]] Triangle written_triangle() const { return triangle; }
    [[nodiscard]] double flops(Shape a) const { return 2 * Trtri<T>{}.flops(a); }
    void check(const Argument& a) const { Trtri<T>{}.check(a); }
    auto tile(Call& call, const Argument& a) const { return Trtri<T>{triangle}.tile(call, a); }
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
    static constexpr std::array operands{output<T>("A")};

    std::span<const Index> pivots{};  ///< The ranks agree on their values in `tile`.

    [[nodiscard]] auto terms() const { return std::tuple(PerRank(pivots)); }
    [[nodiscard]] double flops(Shape a) const { return 4 * Trtri<T>{}.flops(a); }
    void check(const Argument& a) const;
    std::tuple<TiledMatrix<T>, Index> tile(Call& call, const Argument& a) const;
    auto submit(Graph& graph, const TiledMatrix<T>& a, Index width = 1024) const {
        const std::vector<Index> rows =
            rows_of_pivots(pivots.first(std::min<std::size_t>(pivots.size(), a.rows())), a.rows());
        return unless_singular(graph, a, Diagonal::non_unit,
                               [&] { Inverse<T>::from_lu(graph, a, rows, width); });
    }
};

}  // namespace inlay::routines
