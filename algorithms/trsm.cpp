#include "algorithms/trsm.hpp"

#include "algorithms/gemm.hpp"
#include "algorithms/movement.hpp"
#include "codelets/trsm.hpp"

namespace inlay {
namespace {

/// Solves with one diagonal block.
template <class T>
void solve_block(Graph& graph, codelets::Trsm<T> codelet, const TiledMatrix<T>& block,
                 const TiledMatrix<T>& b) {
    const std::vector<Strip> cols = b.col_strips();
    const Strip top = b.row_strips().front();
    const Tile<T> triangle =
        fetch(graph, block, block.all_rows(), block.all_cols(), owners_along(b, top, cols));
    for (const Strip& col : cols) {
        modify(graph, b, b.all_rows(), col.indices, b.owner(top, col), [&](const Tile<T>& rows) {
            graph.submit(codelet, read(triangle), readwrite(rows));
        });
    }
}

}  // namespace

template <class T>
void trsm(Graph& graph, Triangle triangle, Diagonal diagonal, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b) {
    if (b.empty()) return;
    const bool lower = triangle == Triangle::lower;
    std::vector<Range> blocks = a.col_blocks();
    if (!lower) std::reverse(blocks.begin(), blocks.end());
    // Each step reads a block column of A, or a block row where its tiles are long that way.
    const bool by_columns = a.row_strips().size() <= a.col_strips().size();

    int level = int(blocks.size());
    for (const Range& k : blocks) {
        const Range before{0, k.begin};
        const Range after{k.end, a.rows()};
        const Range solved = lower ? before : after;
        const Range unsolved = lower ? after : before;
        graph.set_priority({--level});
        if (!by_columns)
            gemm(graph, T(-1), a.sub(k, solved), b.row_range(solved), T(1), b.row_range(k));
        solve_block(graph, codelets::Trsm<T>{triangle, diagonal}, a.sub(k, k), b.row_range(k));
        if (by_columns) {
            gemm(graph, T(-1), a.sub(unsolved, k), b.row_range(k), T(1), b.row_range(unsolved));
        }
    }
}

#define INSTANTIATE(T) \
    template void trsm(Graph&, Triangle, Diagonal, const TiledMatrix<T>&, const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
