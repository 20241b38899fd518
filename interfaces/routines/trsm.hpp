#pragma once

#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// B = alpha inverse(A) B, or alpha B inverse(A); or the same with A itself.
template <class T, bool Solves>
struct Triangular {
    using Result = void;
    static constexpr const char* name = Solves ? "trsm" : "trmm";
    static constexpr std::array operands{input<T>("A"), output<T>("B")};

    Side side = Side::left;
    Triangle triangle = Triangle::upper;
    Diagonal diagonal = Diagonal::non_unit;
    T alpha = 1;

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("the side", side), Agreed("the triangle", triangle),
                          Agreed("the diagonal", diagonal), Agreed("alpha", alpha));
    }
    [[nodiscard]] double flops(Shape a, Shape b) const {
        return flop_weight<T> * b.entries() * double(a.rows);
    }
    void check(const Argument& a, const Argument& b) const;
    std::tuple<TiledMatrix<T>, TiledMatrix<T>> tile(Call& call, Argument a, Argument b) const;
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
