#pragma once

#include "algorithms/blas/blas_plan.hpp"
#include "algorithms/cholesky/cholesky.hpp"
#include "algorithms/cholesky/cholesky_plan.hpp"
#include "interfaces/call/description.hpp"

namespace inlay::routines {

/// A = L L^H, or U^H U.
template <class T>
struct Potrf {
    using Result = CholeskyStatus;
    static constexpr const char* name = "potrf";
    static constexpr Roles operands{output<T>("A")};

    Triangle triangle = Triangle::lower;
    static constexpr std::tuple parameters{agreed("triangle", &Potrf::triangle)};

    [[nodiscard]] WrittenTriangles written_triangles() const { return {triangle}; }
    [[nodiscard]] double flops(Shape a) const {
        return flop_weight<T> * a.entries() * double(a.rows) / 3;
    }
    static void check(const MatrixInfo& a) { require_square(a); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a) const {
        return plan_cholesky(target, triangle, a);
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, PanelWidth width) const {
        return
            [diagonal = factor_cholesky(graph, seen_as_lower(triangle, a), Updates::exact, width)] {
                return CholeskyStatus{first_bad_minor(diagonal.get())};
            };
    }
};

/// B = inverse(A) B, from potrf's factor.
template <class T>
struct Potrs {
    using Result = void;
    static constexpr const char* name = "potrs";
    static constexpr Roles operands{input<T>("A"), output<T>("B")};

    Triangle triangle = Triangle::lower;
    static constexpr std::tuple parameters{agreed("triangle", &Potrs::triangle)};

    [[nodiscard]] double flops(Shape a, Shape b) const {
        return flop_weight<T> * 2 * a.entries() * double(b.cols);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b) { require_system(a, b); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) const {
        // In the tiles that potrf left, if a CholeskyFactorization keeps them.
        return {{a.block ? plan_cholesky(target, triangle, a).tilings.front()
                         : tiling_to_solve_with(target, a, b),
                 tiling_to_solve_for(target, b)}};
    }
    void submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) const {
        solve_with_cholesky(graph, triangle, a, b);
    }
};

/// potrf, and then potrs if A is positive definite.
template <class T>
struct Posv {
    using Result = CholeskyStatus;
    static constexpr const char* name = "posv";
    static constexpr Roles operands{output<T>("A"), output<T>("B")};

    Triangle triangle = Triangle::lower;
    static constexpr std::tuple parameters{agreed("triangle", &Posv::triangle)};

    [[nodiscard]] WrittenTriangles written_triangles() const { return {triangle}; }
    [[nodiscard]] double flops(Shape a, Shape b) const {
        return Potrf<T>{}.flops(a) + Potrs<T>{}.flops(a, b);
    }
    static void check(const MatrixInfo& a, const MatrixInfo& b) { require_system(a, b); }
    [[nodiscard]] Plan plan(const Target& target, const MatrixInfo& a, const MatrixInfo& b) const {
        return plan_cholesky(target, triangle, a).with(tiling_to_solve_for(target, b));
    }
    auto submit(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                PanelWidth width) const {
        return [status = CholeskyStatus{solve_if_definite(graph, triangle, a, b, width)}] {
            return status;
        };
    }
};

}  // namespace inlay::routines
