#include "algorithms/eigen/generalized.hpp"

#include "algorithms/blas/symm.hpp"
#include "algorithms/blas/syrk.hpp"
#include "algorithms/blas/trsm.hpp"
#include "algorithms/cholesky/cholesky.hpp"

namespace inlay {
namespace {

/// The lower triangle of A becomes that of inverse(L) A inverse(L^H), or of L^H A L. A product on
/// the right is written as one on the left of the transpose.
template <class T>
void transform_by_factor(Graph& graph, bool divides, const TiledMatrix<T>& a,
                         const TiledMatrix<T>& l) {
    const auto from_left = [&](const TiledMatrix<T>& factor, const TiledMatrix<T>& b) {
        divides ? trsm(graph, Triangle::lower, Diagonal::non_unit, factor, b)
                : trmm(graph, Triangle::upper, Diagonal::non_unit, factor.adjoint(), b);
    };
    const auto from_right = [&](const TiledMatrix<T>& factor, const TiledMatrix<T>& b) {
        from_left(factor.conjugate(), b.transposed());
    };
    const std::optional<Halves> halves = Halves::of(diagonal_squares(a, widest_square));
    if (!halves) {
        Triangles<T>::for_each_mirrored_part(
            graph, Triangle::lower, true, a, [&](const TiledMatrix<T>& whole, Range, Range) {
                from_left(l, whole);
                from_right(l, whole);
                Triangles<T>::copy(graph, Triangle::lower, whole, a, OnDiagonal::real_parts);
            });
        return;
    }
    const auto [first, second] = *halves;
    const TiledMatrix<T> a11 = a.sub(first, first);
    const TiledMatrix<T> a21 = a.sub(second, first);
    const TiledMatrix<T> a22 = a.sub(second, second);
    const TiledMatrix<T> l21 = l.sub(second, first);
    // The mixed term is added in two halves, so that the update between them is Hermitian.
    const auto add_half = [&] {
        divides ? symm(graph, Triangle::upper, true, T(-0.5), a11.transposed(), l21.transposed(),
                       T(1), a21.transposed())
                : symm(graph, Triangle::lower, true, T(0.5), a22, l21, T(1), a21);
    };
    transform_by_factor(graph, divides, a11, l.sub(first, first));
    from_right(l.sub(first, first), a21);
    add_half();
    divides ? syr2k<T>(graph, {Triangle::lower, -1, 1, true}, a21, l21, a22)
            : syr2k<T>(graph, {Triangle::lower, 1, 1, true}, a21.adjoint(), l21.adjoint(), a11);
    add_half();
    from_left(l.sub(second, second), a21);
    transform_by_factor(graph, divides, a22, l.sub(second, second));
}

}  // namespace

// Seen as lower, the upper triangles are those of the conjugate problem.
template <class T>
void Generalized<T>::make_standard(Graph& graph, Pencil pencil, Triangle triangle,
                                   const TiledMatrix<T>& a, const TiledMatrix<T>& factor) {
    transform_by_factor(graph, pencil == Pencil::ax_bx, seen_as_lower(triangle, a),
                        seen_as_lower(triangle, factor));
}

template <class T>
EigenStatus Generalized<T>::solve(Graph& graph, Pencil pencil, Triangle triangle,
                                  const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                                  const EigenRequest<T>& request) {
    const auto diagonal = factor_cholesky(graph, seen_as_lower(triangle, b));
    const Index minor = first_failing(diagonal.wait(graph), [](T pivot) {
        return codelets::is_positive(pivot) && std::isfinite(std::real(pivot));
    });
    if (minor > 0) return {.info = a.rows() + minor};
    make_standard(graph, pencil, triangle, a, b);
    graph.end_stage("standard form");
    const EigenStatus status = solve_standard(graph, triangle, a, request);
    const TiledMatrix<T> z = request.vectors_for(status.found);
    const TiledMatrix<T> l = triangle == Triangle::lower ? b : b.adjoint();
    pencil == Pencil::bax ? trmm(graph, Triangle::lower, Diagonal::non_unit, l, z)
                          : trsm(graph, Triangle::upper, Diagonal::non_unit, l.adjoint(), z);
    return status;
}

INLAY_INSTANTIATE(Generalized);

}  // namespace inlay
