#pragma once

#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "interfaces/routines/description.hpp"

namespace inlay::routines {

/// B = alpha inverse(A) B, or alpha B inverse(A).
template <class T>
struct Trsm {
    using Result = void;
    static constexpr const char* name = "trsm";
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
            return Trsm{Side::left, opposite(triangle), diagonal, alpha}.submit(
                graph, a.transposed(), b.transposed());
        }
        scale(graph, alpha, b);
        if (alpha != T(0)) trsm(graph, triangle, diagonal, a, b);
    }
};

}  // namespace inlay::routines
