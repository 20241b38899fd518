#pragma once

#include "algorithms/blas/symm.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// C = alpha A B + beta C, or alpha B A + beta C, from one triangle of A.
template <class T, bool Hermitian>
struct MirroredProduct {
    using Result = void;
    static constexpr const char* name = Hermitian ? "hemm" : "symm";
    static constexpr std::array operands{input<T>("A"), input<T>("B"), output<T>("C")};

    Side side = Side::left;
    Triangle triangle = Triangle::lower;
    T alpha = 1;
    T beta = 1;

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("the side", side), Agreed("the triangle", triangle),
                          Agreed("alpha", alpha), Agreed("beta", beta));
    }
    [[nodiscard]] bool ignores_output() const { return beta == T(0); }
    [[nodiscard]] double flops(Shape a, Shape /*b*/, Shape c) const {
        return flop_weight<T> * 2 * c.entries() * double(a.rows);
    }
    void check(const Argument& a, const Argument& b, const Argument& c) const;
    std::tuple<TiledMatrix<T>, TiledMatrix<T>, TiledMatrix<T>> tile(Call& call, const Argument& a,
                                                                    Argument b, Argument c) const;
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                const TiledMatrix<T>& c) const {
        if (side == Side::left) return symm(graph, triangle, Hermitian, alpha, a, b, beta, c);
        symm(graph, opposite(triangle), Hermitian, alpha, a.transposed(), b.transposed(), beta,
             c.transposed());
    }
};

template <class T>
using Symm = MirroredProduct<T, false>;
template <class T>
using Hemm = MirroredProduct<T, true>;

}  // namespace inlay::routines
