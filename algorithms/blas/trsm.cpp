#include "algorithms/blas/trsm.hpp"

#include "algorithms/blas/gemm.hpp"
#include "algorithms/common/column_groups.hpp"
#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/movement.hpp"
#include "codelets/blas/trsm.hpp"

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

/// Narrow blocks are joined, as a shallow GEMM is slow. Wide ones are cut where they travel.
std::vector<Range> steps_through(const std::vector<Range>& blocks, bool distributed) {
    constexpr Index narrowest = 192;
    constexpr Index widest_sent = 1024;
    std::vector<Range> steps;
    for (const Range& block : blocks) {
        if (distributed && !steps.empty() && steps.back().size() < narrowest &&
            block.size() < narrowest) {
            steps.back().end = block.end;
            continue;
        }
        const Index width = distributed ? widest_sent : block.size();
        for (Index first = block.begin; first < block.end; first += width)
            steps.push_back({first, std::min(block.end, first + width)});
    }
    return steps;
}

template <class T>
void substitute(Graph& graph, codelets::Trsm<T> codelet, const TiledMatrix<T>& a,
                const TiledMatrix<T>& b) {
    // Each step reads a block column of A, or a block row where its tiles are long that way.
    const bool distributed = a.grid().ranks().size() > 1;
    const bool by_columns = distributed || a.row_strips().size() <= a.col_strips().size();
    const bool lower = codelet.triangle == Triangle::lower;
    std::vector<Range> steps =
        steps_through(by_columns ? a.col_blocks() : a.row_blocks(), distributed);
    if (!lower) std::reverse(steps.begin(), steps.end());
    for (const Range& k : steps) {
        const Range before{0, k.begin};
        const Range after{k.end, a.rows()};
        const Range solved = lower ? before : after;
        const Range unsolved = lower ? after : before;
        if (!by_columns)
            gemm(graph, T(-1), a.sub(k, solved), b.row_range(solved), T(1), b.row_range(k));
        solve_block(graph, codelet, a.sub(k, k), b.row_range(k));
        if (by_columns)
            gemm(graph, T(-1), a.sub(unsolved, k), b.row_range(k), T(1), b.row_range(unsolved));
    }
}

}  // namespace

template <class T>
void trsm(Graph& graph, Triangle triangle, Diagonal diagonal, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b) {
    if (b.empty()) return;
    if (a.conjugated()) {  // conjugating B twice needs no copy of A
        conjugate_entries(graph, b);
        trsm(graph, triangle, diagonal, a.conjugate(), b);
        return conjugate_entries(graph, b);
    }
    const auto groups = column_groups(graph, a, b);
    for (const std::vector<Strip>& cols : groups) {
        const Range range{cols.front().indices.hull().begin, cols.back().indices.hull().end};
        substitute<T>(graph, {triangle, diagonal}, a, groups.size() == 1 ? b : b.col_range(range));
    }
}

#define INSTANTIATE(T) \
    template void trsm(Graph&, Triangle, Diagonal, const TiledMatrix<T>&, const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
