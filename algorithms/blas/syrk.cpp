#include "algorithms/blas/syrk.hpp"

#include "algorithms/blas/gemm.hpp"
#include "algorithms/common/movement.hpp"
#include "codelets/entrywise/scale.hpp"

namespace inlay {
namespace {

/// The edge between C's blocks that is nearest to its middle.
template <class T>
Index middle_of(const TiledMatrix<T>& c) {
    std::vector<Range> blocks = c.col_blocks();
    if (blocks.size() == 1) blocks = c.row_blocks();
    const auto off_middle = [&](Range block) { return std::abs(2 * block.begin - c.rows()); };
    return std::ranges::min(blocks, {}, off_middle).begin;
}

/// A's own blocks where they are tiles on this rank, and otherwise copies of a fair width.
template <class T>
std::vector<Range> slices_of(const TiledMatrix<T>& a, int rank) {
    const auto is_at_hand = [&](Range block) {
        return window_on(a, a.all_rows(), block).rank == rank;
    };
    std::vector<Range> slices = a.col_blocks();
    if (std::ranges::all_of(slices, is_at_hand)) return slices;
    constexpr Index width = 1024;
    slices.clear();
    for (Index first = 0; first < a.cols(); first += width)
        slices.push_back({first, std::min(a.cols(), first + width)});
    return slices;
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

/// Two smaller triangles, and the rectangle between them, which is a GEMM.
template <class T>
void update_by_halves(Graph& graph, const codelets::Syrk<T>& update, const TiledMatrix<T>& a,
                      const TiledMatrix<T>& c) {
    if (const Tile<T> tile = window_on(c, c.all_rows(), c.all_cols()); !tile.empty())
        return update_diagonal_tile(graph, update, a, tile);
    const Index middle = middle_of(c);
    const Range first{0, middle};
    const Range second{middle, c.rows()};
    const Range rows = update.triangle == Triangle::lower ? second : first;
    const Range cols = update.triangle == Triangle::lower ? first : second;
    const TiledMatrix<T> flipped = a.row_range(cols).transposed();
    gemm(graph, update.alpha, a.row_range(rows), update.hermitian ? flipped.conjugate() : flipped,
         update.beta, c.sub(rows, cols));
    for (const Range half : {first, second})
        update_by_halves(graph, update, a.row_range(half), c.sub(half, half));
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

#define INSTANTIATE(T) \
    template void syrk(Graph&, codelets::Syrk<T>, const TiledMatrix<T>&, const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
