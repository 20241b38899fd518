#pragma once

#include "algorithms/blas/blas_plan.hpp"
#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// B = alpha inverse(A) B, or alpha B inverse(A); or the same with A itself.
template <class T, bool Solves>
struct Triangular {
    using Result = void;
    static constexpr const char* name = Solves ? "trsm" : "trmm";
    static constexpr Roles operands{input<T>("A"), output<T>("B")};

    Side side = Side::left;
    Triangle triangle = Triangle::upper;
    Diagonal diagonal = Diagonal::non_unit;
    T alpha = 1;
    static constexpr std::tuple parameters{
        agreed("side", &Triangular::side), agreed("triangle", &Triangular::triangle),
        agreed("diagonal", &Triangular::diagonal), agreed("alpha", &Triangular::alpha)};

    [[nodiscard]] auto unread() const { return std::array{alpha == T(0), alpha == T(0)}; }
    [[nodiscard]] double flops(Shape a, Shape b) const {
        return flop_weight<T> * b.entries() * double(a.rows);
    }
    void check(const MatrixInfo& a, const MatrixInfo& b) const { require_system(a, b, side); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) const {
        return {{tiling_to_solve_with(target, a, b, side), tiling_to_solve_for(target, b, side)}};
    }
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) const {
        if (side == Side::right) {
            return Triangular{Side::left, opposite(triangle), diagonal, alpha}.submit(
                graph, a.transposed(), b.transposed());
        }
        scale(graph, alpha, b);
        if (alpha == T(0)) return;
        Solves ? trsm(graph, triangle, diagonal, a, b) : trmm(graph, triangle, diagonal, a, b);
    }
};

template <class T>
using Trsm = Triangular<T, true>;
template <class T>
using Trmm = Triangular<T, false>;

}  // namespace inlay::routines
