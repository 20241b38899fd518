#include "algorithms/inverse/inverse.hpp"

#include "algorithms/blas/gemm.hpp"
#include "algorithms/blas/syrk.hpp"
#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/movement.hpp"
#include "algorithms/common/out_of_core.hpp"
#include "algorithms/common/triangles.hpp"
#include "algorithms/lu/solve.hpp"

namespace inlay {
namespace {

/// The lower triangle becomes that of L^H L.
template <class T>
void multiply_by_adjoint(Graph& graph, const TiledMatrix<T>& a) {
    const auto halves = Halves::of(diagonal_squares(a, widest_square));
    if (!halves) {
        const TiledMatrix<T> factor = temporary_beside(graph, a, a.shape(), a.layout());
        Triangles<T>::copy_among_zeros(graph, Triangle::lower, Diagonal::non_unit, a, factor);
        return syrk<T>(graph, {Triangle::lower, 1, 0, is_complex<T>}, factor.adjoint(), a);
    }
    const auto [first, second] = *halves;
    const TiledMatrix<T> below = a.sub(second, first);
    multiply_by_adjoint(graph, a.sub(first, first));
    syrk<T>(graph, {Triangle::lower, 1, 1, is_complex<T>}, below.adjoint(), a.sub(first, first));
    trmm(graph, Triangle::upper, Diagonal::non_unit, a.sub(second, second).adjoint(), below);
    multiply_by_adjoint(graph, a.sub(second, second));
}

}  // namespace

// It solves X A = I, as LAPACK does. No ratio of two rows' units then arises, which could overflow.
template <class T>
void Inverse<T>::of_triangle(Graph& graph, Triangle triangle, Diagonal diagonal,
                             const TiledMatrix<T>& a) {
    if (a.empty()) return;
    const auto halves = Halves::of(diagonal_squares(a, widest_square));
    if (!halves) {
        const TiledMatrix<T> inverse = temporary_beside(graph, a, a.shape(), a.layout());
        Triangles<T>::set_identity(graph, inverse);
        trsm(graph, opposite(triangle), diagonal, a.transposed(), inverse.transposed());
        return Triangles<T>::copy(
            graph, triangle, inverse, a,
            diagonal == Diagonal::unit ? OnDiagonal::unchanged : OnDiagonal::as_elsewhere);
    }
    const auto [first, second] = *halves;
    const Range rows = triangle == Triangle::lower ? second : first;
    const Range cols = triangle == Triangle::lower ? first : second;
    const TiledMatrix<T> corner = a.sub(rows, cols);
    scale(graph, -1, corner);
    trsm(graph, triangle, diagonal, a.sub(rows, rows), corner);
    trsm(graph, opposite(triangle), diagonal, a.sub(cols, cols).transposed(), corner.transposed());
    of_triangle(graph, triangle, diagonal, a.sub(first, first));
    of_triangle(graph, triangle, diagonal, a.sub(second, second));
}

template <class T>
void Inverse<T>::from_cholesky(Graph& graph, const TiledMatrix<T>& a) {
    if (a.empty()) return;
    of_triangle(graph, Triangle::upper, Diagonal::non_unit, a.transposed());
    multiply_by_adjoint(graph, a);
}

// X L = inverse(U), from the last columns back. Each panel of L is first moved out of X's way.
template <class T>
void Inverse<T>::from_lu(Graph& graph, const TiledMatrix<T>& a, std::span<const Index> pivot_rows,
                         Index width) {
    if (a.empty()) return;
    of_triangle(graph, Triangle::upper, Diagonal::non_unit, a);
    const RoomForPanels room = make_room_for_panels(graph, a, width);
    for (Index first = (a.cols() - 1) / width * width; first >= 0; first -= width) {
        const Range cols{first, std::min(first + width, a.cols())};
        const TiledMatrix<T> place = a.below(first).col_range(cols);
        const Range top = place.all_cols();
        const TiledMatrix<T> lower = temporary_beside(graph, place, place.shape());
        copy(graph, place, lower);
        Triangles<T>::clear(graph, Triangle::lower, OnDiagonal::unchanged, place.row_range(top));
        scale(graph, 0, place.below(top.end));
        gemm(graph, T(-1), a.col_range({cols.end, a.cols()}), lower.below(top.end), T(1),
             a.col_range(cols));
        trsm(graph, Triangle::upper, Diagonal::unit, lower.row_range(top).transposed(),
             a.col_range(cols).transposed());
    }
    swap_rows(graph, {.rows = pivot_rows, .backwards = true}, a.transposed());
}

INLAY_INSTANTIATE(Inverse);

}  // namespace inlay
