#include "algorithms/blas/syrk.hpp"

#include "algorithms/blas/blas_plan.hpp"
#include "algorithms/blas/gemm.hpp"
#include "algorithms/common/movement.hpp"
#include "algorithms/common/triangles.hpp"
#include "codelets/blas/syr2k.hpp"
#include "codelets/entrywise/scale.hpp"

namespace inlay {
namespace {

/// A's own blocks where they are tiles on this rank, and otherwise copies of a fair width.
template <class T>
std::vector<Range> slices_of(const TiledMatrix<T>& a, int rank) {
    const auto is_at_hand = [&](Range block) {
        return window_on(a, a.all_rows(), block).rank == rank;
    };
    constexpr Index width = 1024;
    const std::vector<Range> blocks = a.col_blocks();
    return std::ranges::all_of(blocks, is_at_hand) ? blocks : cut_up(a.all_cols(), width);
}

template <class T>
void update_diagonal_tile(Graph& graph, codelets::Syrk<T> update, const TiledMatrix<T>& a,
                          const Tile<T>& c) {
    if (update.alpha == T(0)) {
        const Tile<T> zeros = graph.temporary<T>(c.rank, {c.rows(), 1}, c.layout());
        graph.submit(codelets::Scale<T>{0}, write(zeros));
        return graph.submit(update, read(zeros), readwrite(c));
    }
    for (const Range& slice : slices_of(a, c.rank)) {
        graph.submit(update, read(fetch(graph, a, a.all_rows(), slice, {c.rank})), readwrite(c));
        update.beta = 1;
    }
}

template <class T>
TiledMatrix<T> mirrored(const codelets::Syrk<T>& update, const TiledMatrix<T>& a) {
    return update.hermitian ? a.adjoint() : a.transposed();
}

template <class T>
void update_by_halves(Graph& graph, const codelets::Syrk<T>& update, const TiledMatrix<T>& a,
                      const TiledMatrix<T>& c) {
    for_each_part_of_triangle(
        diagonal_squares(c), update.triangle,
        [&](Range rows, Range cols) {
            gemm(graph, update.alpha, a.row_range(rows), mirrored(update, a.row_range(cols)),
                 update.beta, c.sub(rows, cols));
        },
        [&](Range block) {
            Triangles<T>::modify(
                graph, update.triangle, c.sub(block, block), [&](const Tile<T>& square) {
                    update_diagonal_tile(graph, update, a.row_range(block), square);
                });
        });
}

/// False if BLAS cannot take the tiles as they lie, or would be slower.
template <class T>
bool update_by_vendor(Graph& graph, codelets::Syrk<T> update, const TiledMatrix<T>& a,
                      const TiledMatrix<T>& b, const TiledMatrix<T>& c) {
    if (!graph.has_gpus() || a.layout() != b.layout()) return false;
    if (update.hermitian && a.layout() != c.layout()) {
        update.triangle = opposite(update.triangle);
        return update_by_vendor(graph, update, b.conjugate(), a.conjugate(), c.transposed());
    }
    if (a.conjugated() || b.conjugated() || !a.is_one_tile() || !b.is_one_tile() ||
        !c.is_one_tile())
        return false;
    const codelets::Syr2k<T> codelet{update};
    const Index squares = ceil_div(c.rows(), widest_square);
    const Cost of_products =
        cost_of<T>(2 * c.shape().entries() * double(a.cols()),
                   2 * a.shape().entries() + c.shape().entries() * (2 + 3 / double(squares)));
    if (!is_one_call_quicker(graph, codelet.cost(a.shape(), b.shape(), c.shape()), of_products,
                             5 * squares))
        return false;
    graph.submit(codelet, read(a.only_tile()), read(b.only_tile()), readwrite(c.only_tile()));
    return true;
}

}  // namespace

template <class T>
void syrk(Graph& graph, codelets::Syrk<T> update, const TiledMatrix<T>& a,
          const TiledMatrix<T>& c) {
    if (a.cols() == 0) update.alpha = 0;
    if (c.empty() || (update.alpha == T(0) && update.beta == T(1))) return;
    if (!update.hermitian || a.layout() == c.layout()) return update_by_halves(graph, update, a, c);
    // The transpose of A A^H is conj(A) conj(A)^H.
    update.triangle = opposite(update.triangle);
    update_by_halves(graph, update, a.conjugate(), c.transposed());
}

template <class T>
void syr2k(Graph& graph, codelets::Syrk<T> update, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
           const TiledMatrix<T>& c) {
    if (a.cols() == 0 || update.alpha == T(0)) return syrk(graph, update, a, c);
    if (c.empty() || update_by_vendor(graph, update, a, b, c)) return;
    const auto on_rectangle = [&](Range rows, Range cols) {
        const T other_alpha = update.hermitian ? conjugate(update.alpha) : update.alpha;
        gemm(graph, update.alpha, a.row_range(rows), mirrored(update, b.row_range(cols)),
             update.beta, c.sub(rows, cols));
        gemm(graph, other_alpha, b.row_range(rows), mirrored(update, a.row_range(cols)), T(1),
             c.sub(rows, cols));
    };
    // On the diagonal, the second product is the first one's mirror image.
    const auto on_square = [&](Range block) {
        const TiledMatrix<T> square = c.sub(block, block);
        const TiledMatrix<T> product = temporary_beside(graph, square, square.shape());
        gemm(graph, update.alpha, a.row_range(block), mirrored(update, b.row_range(block)), T(0),
             product);
        codelets::AddTriangle<T> add{
            update.triangle, update.hermitian ? OnDiagonal::real_parts : OnDiagonal::as_elsewhere,
            1, update.beta};
        Triangles<T>::modify(graph, update.triangle, square, [&](const Tile<T>& tile) {
            graph.submit(add, read(product.only_tile()), readwrite(tile));
            add.beta = 1;
            add.conjugate = update.hermitian;
            graph.submit(add, read(product.only_tile().transposed()), readwrite(tile));
        });
    };
    for_each_part_of_triangle(diagonal_squares(c, widest_square), update.triangle, on_rectangle,
                              on_square);
}

#define INSTANTIATE(T)                  \
    template decltype(syrk<T>) syrk<T>; \
    template decltype(syr2k<T>) syr2k<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
