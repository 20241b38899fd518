#pragma once

#include "algorithms/blas/blas_plan.hpp"
#include "algorithms/blas/syrk.hpp"
#include "interfaces/call/description.hpp"
#include "runtime/base/float_mode.hpp"

namespace inlay::routines {

/// One triangle of C = alpha A A^T + beta C, or of alpha A A^H + beta C.
template <class T, bool Hermitian>
struct RankUpdate {
    using Result = void;
    using Factor = std::conditional_t<Hermitian, Real<T>, T>;
    static constexpr const char* name = Hermitian ? "herk" : "syrk";
    static constexpr Roles operands{input<T>("A"), output<T>("C")};

    Triangle triangle = Triangle::lower;
    Factor alpha = 1;
    Factor beta = 1;
    static constexpr std::tuple parameters{agreed("triangle", &RankUpdate::triangle),
                                           agreed("alpha", &RankUpdate::alpha),
                                           agreed("beta", &RankUpdate::beta)};

    [[nodiscard]] WrittenTriangles written_triangles() const { return {triangle}; }
    [[nodiscard]] auto unread() const { return std::array{T(alpha) == T(0), T(beta) == T(0)}; }
    [[nodiscard]] double flops(Shape a, Shape c) const {
        return flop_weight<T> * a.entries() * double(c.rows + 1);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& c) {
        require_product(c, {a.rows, a.rows});
    }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& c) const {
        return {{tiling_of_factor(target, a), tiling_of_triangle(target, c, triangle)}};
    }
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
    static constexpr Roles operands{input<T>("A"), input<T>("B"), output<T>("C")};
    static constexpr auto takes = RankUpdate<T, Hermitian>::takes;

    Triangle triangle = Triangle::lower;
    T alpha = 1;
    RankUpdate<T, Hermitian>::Factor beta = 1;
    static constexpr std::tuple parameters{agreed("triangle", &TwoRankUpdate::triangle),
                                           agreed("alpha", &TwoRankUpdate::alpha),
                                           agreed("beta", &TwoRankUpdate::beta)};

    [[nodiscard]] WrittenTriangles written_triangles() const { return {triangle}; }
    [[nodiscard]] auto unread() const {
        return std::array{alpha == T(0), alpha == T(0), T(beta) == T(0)};
    }
    [[nodiscard]] double flops(Shape a, Shape /*b*/, Shape c) const {
        return 2 * Syrk<T>{}.flops(a, c);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b, const MatrixInfo& c) {
        require(a.shape() == b.shape(), "{} and {}: they must have one shape", a, b);
        require_product(c, {a.rows, a.rows});
    }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                            const MatrixInfo& c) const {
        return {.tilings = {tiling_of_factor(target, a), tiling_of_factor(target, b),
                            tiling_of_triangle(target, c, triangle)},
                .workspace = square_workspace(c)};
    }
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
