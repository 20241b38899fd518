#pragma once

#include "algorithms/blas/syrk.hpp"
#include "interfaces/call/description.hpp"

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
    [[nodiscard]] bool ignores_output() const { return T(beta) == T(0); }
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
    static bool takes(Op op) {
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

/// One triangle of C = alpha A B^T + alpha B A^T + beta C, or of alpha A B^H + conj(alpha) B A^H +
/// beta C.
template <class T, bool Hermitian>
struct TwoRankUpdate {
    using Result = void;
    static constexpr const char* name = Hermitian ? "her2k" : "syr2k";
    static constexpr std::array operands{input<T>("A"), input<T>("B"), output<T>("C")};
    static constexpr auto takes = RankUpdate<T, Hermitian>::takes;

    Triangle triangle = Triangle::lower;
    T alpha = 1;
    RankUpdate<T, Hermitian>::Factor beta = 1;

    [[nodiscard]] auto terms() const {
        return std::tuple(Agreed("the triangle", triangle), Agreed("alpha", alpha),
                          Agreed("beta", beta));
    }
    [[nodiscard]] Triangle written_triangle() const { return triangle; }
    [[nodiscard]] bool ignores_output() const { return T(beta) == T(0); }
    [[nodiscard]] double flops(Shape a, Shape /*b*/, Shape c) const {
        return 2 * Syrk<T>{}.flops(a, c);
    }
    void check(const Argument& a, const Argument& b, const Argument& c) const;
    std::tuple<TiledMatrix<T>, TiledMatrix<T>, TiledMatrix<T>> tile(Call& call, const Argument& a,
                                                                    const Argument& b,
                                                                    const Argument& c) const;
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                const TiledMatrix<T>& c) const {
        syr2k<T>(graph, {triangle, alpha, beta, Hermitian && is_complex<T>}, a, b, c);
    }
};

template <class T>
using Syr2k = TwoRankUpdate<T, false>;
template <class T>
using Her2k = TwoRankUpdate<T, true>;

}  // namespace inlay::routines
