#include "algorithms/blas/trsm.hpp"

#include "algorithms/blas/gemm.hpp"
#include "algorithms/common/column_groups.hpp"
#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/movement.hpp"
#include "codelets/blas/trmm.hpp"
#include "codelets/blas/trsm.hpp"

namespace inlay {
namespace {

template <template <class> class Codelet, class T>
void apply_diagonal_block(Graph& graph, Codelet<T> codelet, const TiledMatrix<T>& block,
                          const TiledMatrix<T>& b) {
    const std::vector<Strip> cols = b.col_strips();
    const Strip top = b.row_strips().front();
    const Tile<T> triangle =
        fetch(graph, block, block.all_rows(), block.all_cols(), owners_along(b, top, cols));
    // Rows that lie in several tiles are copied together, a few columns at a time.
    const double columns_copied = graph.largest_copy() / (double(b.rows()) * sizeof(T));
    const Index widest = b.row_strips().size() == 1 || columns_copied >= double(b.cols())
                             ? b.cols()
                             : std::max<Index>(1, Index(columns_copied));
    for (const Strip& strip : cols) {
        for (const Strip& col : strip.pieces(widest)) {
            modify(graph, b, b.all_rows(), col.indices, b.owner(top, col),
                   [&](const Tile<T>& rows) {
                       graph.submit(codelet, read(triangle), readwrite(rows));
                   });
        }
    }
}

/// On one rank, the steps are A's column strips. Across ranks they are its blocks: narrow ones are
/// joined, as a shallow GEMM is slow, and wide ones are cut.
template <class T>
std::vector<Range> steps_through(const TiledMatrix<T>& a) {
    constexpr Index narrowest = 192;
    constexpr Index widest_sent = 1024;
    std::vector<Range> steps;
    if (a.grid().ranks().size() == 1) {
        for (const Strip& strip : a.col_strips()) steps.push_back(strip.indices.hull());
        return steps;
    }
    for (const Range& block : a.col_blocks()) {
        if (!steps.empty() && steps.back().size() < narrowest && block.size() < narrowest) {
            steps.back().end = block.end;
        } else {
            std::ranges::copy(cut_up(block, widest_sent), std::back_inserter(steps));
        }
    }
    return steps;
}

/// Trsm's steps are substitution's. Trmm undoes them, from the last to the first.
template <template <class> class Codelet, class T>
void sweep_triangle(Graph& graph, Codelet<T> codelet, const TiledMatrix<T>& a,
                    const TiledMatrix<T>& b) {
    constexpr bool solves = std::is_same_v<Codelet<T>, codelets::Trsm<T>>;
    const T sign = solves ? -1 : 1;
    // Each step reads a block column of A, or a block row where its tiles are long that way.
    const bool distributed = a.grid().ranks().size() > 1;
    const bool by_columns = distributed || a.row_strips().size() <= a.col_strips().size();
    const bool lower = codelet.triangle == Triangle::lower;
    std::vector<Range> steps = steps_through(by_columns ? a : a.transposed());
    if (lower != solves) std::reverse(steps.begin(), steps.end());
    for (const Range& k : steps) {
        const Range before{0, k.begin};
        const Range after{k.end, a.rows()};
        const Range rows = !by_columns ? k : lower ? after : before;
        const Range cols = by_columns ? k : lower ? before : after;
        const bool block_first = by_columns == solves;
        if (block_first) apply_diagonal_block(graph, codelet, a.sub(k, k), b.row_range(k));
        gemm(graph, sign, a.sub(rows, cols), b.row_range(cols), T(1), b.row_range(rows));
        if (!block_first) apply_diagonal_block(graph, codelet, a.sub(k, k), b.row_range(k));
    }
}

template <template <class> class Codelet, class T>
void apply_triangle(Graph& graph, Codelet<T> codelet, const TiledMatrix<T>& a,
                    const TiledMatrix<T>& b) {
    if (b.empty()) return;
    if (graph.ranks().size() == 1 && !a.conjugated() && a.is_one_tile() && b.is_one_tile())
        return graph.submit(codelet, read(a.only_tile()), readwrite(b.only_tile()));
    if (a.conjugated()) {  // conjugating B twice needs no copy of A
        conjugate_entries(graph, b);
        apply_triangle(graph, codelet, a.conjugate(), b);
        return conjugate_entries(graph, b);
    }
    const auto groups = column_groups(graph, a, b);
    for (const std::vector<Strip>& cols : groups) {
        const Range range{cols.front().indices.hull().begin, cols.back().indices.hull().end};
        sweep_triangle(graph, codelet, a, groups.size() == 1 ? b : b.col_range(range));
    }
}

}  // namespace

template <class T>
void trsm(Graph& graph, Triangle triangle, Diagonal diagonal, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b) {
    apply_triangle(graph, codelets::Trsm<T>{triangle, diagonal}, a, b);
}

template <class T>
void trmm(Graph& graph, Triangle triangle, Diagonal diagonal, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b) {
    apply_triangle(graph, codelets::Trmm<T>{triangle, diagonal}, a, b);
}

template <class T>
void solve_with_block(Graph& graph, Triangle triangle, const TiledMatrix<T>& a,
                      const TiledMatrix<T>& b) {
    if (!b.empty())
        apply_diagonal_block(graph, codelets::Trsm<T>{triangle, Diagonal::non_unit}, a, b);
}

#define INSTANTIATE(T)                  \
    template decltype(trsm<T>) trsm<T>; \
    template decltype(trmm<T>) trmm<T>; \
    template decltype(solve_with_block<T>) solve_with_block<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
