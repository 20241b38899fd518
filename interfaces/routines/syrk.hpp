#pragma once

#include "algorithms/blas/syrk.hpp"
#include "interfaces/routines/description.hpp"

namespace inlay::routines {

/// One triangle of C = alpha A A^T + beta C, or of alpha A A^H + beta C.
template <class T, bool Hermitian>
struct RankUpdate {
    using Result = void;
    using Factor = std::conditional_t<Hermitian, Real<T>, T>;
    static constexpr const char* name = Hermitian ? "herk" : "syrk";
    static constexpr std::array operands{input<T>("A"), output<T>("C")};

    Triangle triangle = Triangle::lower;
    Factor alpha = 1;
    Factor beta = 1;

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("the triangle", triangle), Agreed("alpha", alpha),
                          Agreed("beta", beta));
    }
    [[nodiscard]] Triangle written_triangle() const { return triangle; }
    [[nodiscard]] double flops(Shape a, Shape c) const {
        return flop_weight<T> * a.entries() * double(c.rows + 1);
    }
    void check(const Argument& a, const Argument& c) const;
    std::tuple<TiledMatrix<T>, TiledMatrix<T>> tile(Call& call, const Argument& a,
                                                    const Argument& c) const;
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& c) const {
        syrk(graph, update(), a, c);
    }

    /// Whether BLAS allows this op of A. Inlay's own interfaces take any view.
    [[nodiscard]] bool takes(Op op) const {
        return !is_complex<T> || op != (Hermitian ? Op::transpose : Op::adjoint);
    }
    [[nodiscard]] codelets::Syrk<T> update() const {
        return {triangle, alpha, beta, Hermitian && is_complex<T>};
    }
};

template <class T>
using Syrk = RankUpdate<T, false>;
template <class T>
using Herk = RankUpdate<T, true>;

}  // namespace inlay::routines
