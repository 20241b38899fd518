#pragma once

#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "codelets/blas/trmm.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/entrywise/scale.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// B = alpha inverse(A) B, or alpha B inverse(A); or the same with A itself.
template <class T, bool Solves>
struct Triangular {
    using Result = void;
    static constexpr const char* name = Solves ? "trsm" : "trmm";
    static constexpr std::array operands{input<T>("A"), output<T>("B")};

    using Codelet = std::conditional_t<Solves, codelets::Trsm<T>, codelets::Trmm<T>>;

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

    [[nodiscard]] std::optional<DirectNeeds> direct_needs(Shape a, Shape b) const {
        const Shape sides = side == Side::left ? b : Shape{b.cols, b.rows};
        if (alpha == T(0) || std::min(a.rows, sides.cols) > widest_direct) return {};
        return DirectNeeds{Codelet{}.cost(a, sides)};
    }
    void direct(auto& run) const {
        const Block<T> a = run.template operand<T>(0);
        const Block<T> b = run.template operand<T>(1);
        if (alpha != T(1)) run(codelets::Scale<T>{alpha}, b);
        if (side == Side::left) return run(Codelet{triangle, diagonal}, a, b);
        run(Codelet{opposite(triangle), diagonal}, a.transposed(), b.transposed());
    }
};

template <class T>
using Trsm = Triangular<T, true>;
template <class T>
using Trmm = Triangular<T, false>;

}  // namespace inlay::routines
