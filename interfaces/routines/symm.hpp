#pragma once

#include "algorithms/blas/blas_plan.hpp"
#include "algorithms/blas/symm.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// C = alpha A B + beta C, or alpha B A + beta C, from one triangle of A.
template <class T, bool Hermitian>
struct MirroredProduct {
    using Result = void;
    static constexpr const char* name = Hermitian ? "hemm" : "symm";
    static constexpr Roles operands{input<T>("A"), input<T>("B"), output<T>("C")};

    Side side = Side::left;
    Triangle triangle = Triangle::lower;
    T alpha = 1;
    T beta = 1;
    static constexpr std::tuple parameters{
        agreed("side", &MirroredProduct::side), agreed("triangle", &MirroredProduct::triangle),
        agreed("alpha", &MirroredProduct::alpha), agreed("beta", &MirroredProduct::beta)};

    [[nodiscard]] auto unread() const {
        return std::array{alpha == T(0), alpha == T(0), beta == T(0)};
    }
    [[nodiscard]] double flops(Shape a, Shape /*b*/, Shape c) const {
        return flop_weight<T> * 2 * c.entries() * double(a.rows);
    }
    void check(const MatrixInfo& a, const MatrixInfo& b, const MatrixInfo& c) const {
        require_square(a);
        require(a.rows == (side == Side::left ? b.rows : b.cols),
                "{} and {}: they cannot be multiplied on that side", a, b);
        require_product(c, b.shape());
    }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                            const MatrixInfo& c) const {
        return {.tilings = {tiling_in_squares(target, a), tiling_to_solve_for(target, b, side),
                            tiling_to_solve_for(target, c, side)},
                .workspace = square_workspace(a)};
    }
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
