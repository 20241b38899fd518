#include "algorithms/gemm.hpp"

#include <set>

#include "algorithms/movement.hpp"
#include "codelets/gemm.hpp"
#include "codelets/scale.hpp"

namespace inlay {
namespace {

template <class T>
void multiply(Graph& graph, T alpha, const Tile<T>& a, const Tile<T>& b, T beta, const Tile<T>& c) {
    if (beta == T(0)) {
        graph.submit(codelets::Gemm<T>{alpha, beta}, read(a), read(b), write(c));
    } else {
        graph.submit(codelets::Gemm<T>{alpha, beta}, read(a), read(b), readwrite(c));
    }
}

/// Cuts the inner dimension where a tile of A or B ends, so that most slices are windows on
/// tiles. Thin ones are joined: a copy costs less than a shallow GEMM.
template <class T>
std::vector<Range> inner_slices(const TiledMatrix<T>& a, const TiledMatrix<T>& b) {
    constexpr Index thinnest = 192;
    std::set<Index> ends;
    for (const auto& strips : {a.col_strips(), b.row_strips()}) {
        for (const Strip& strip : strips) {
            for (const Range& range : strip.indices.ranges()) ends.insert(range.end);
        }
    }
    // A slice that travels must be a small part of a rank's share.
    const Index thickest = a.grid().ranks().size() > 1 ? 1024 : a.cols();
    std::vector<Range> slices;
    Index begin = 0;
    for (const Index end : ends) {
        if (end - begin < thinnest && end < a.cols()) continue;
        for (Index parts = ceil_div(end - begin, thickest); parts > 0; --parts) {
            slices.push_back({begin, begin + (end - begin) / parts});
            begin = slices.back().end;
        }
    }
    return slices;
}

/// Each slice of A goes along C's process rows, and each slice of B down its process columns.
template <class T>
void keeping_c(Graph& graph, T alpha, const TiledMatrix<T>& a, const TiledMatrix<T>& b, T beta,
               const TiledMatrix<T>& c) {
    const std::vector<Strip> rows = c.row_strips();
    const std::vector<Strip> cols = c.col_strips();
    for (const Range& slice : inner_slices(a, b)) {
        std::vector<Tile<T>> a_parts;
        a_parts.reserve(rows.size());
        for (const Strip& row : rows) {
            a_parts.push_back(fetch(graph, a, row.indices, slice, owners_along(c, row, cols)));
        }
        for (const Strip& col : cols) {
            const Tile<T> b_part =
                fetch(graph, b, slice, col.indices, owners_along(c.transposed(), col, rows));
            for (std::size_t i = 0; i < rows.size(); ++i) {
                multiply(graph, alpha, a_parts[i], b_part, slice.begin == 0 ? beta : T(1),
                         c.tile(rows[i], col));
            }
        }
    }
}

/// For a C of one column strip. B's rows go to the tiles of A that they multiply, and each rank
/// sums its products before it adds them to C.
template <class T>
void add_keeping_a(Graph& graph, T alpha, const TiledMatrix<T>& a, const TiledMatrix<T>& b,
                   const TiledMatrix<T>& c, const IndexSet& c_cols) {
    const std::vector<Strip> rows = a.row_strips();
    std::map<std::pair<std::size_t, int>, Tile<T>> sums;  // by row strip and rank
    for (const Strip& col : a.col_strips()) {
        const Tile<T> b_part =
            fetch(graph, b, col.indices, c_cols, owners_along(a.transposed(), col, rows));
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const Tile<T> tile = a.tile(rows[i], col);
            if (const Tile<T> own = window_on(c, rows[i].indices, c_cols); own.rank == tile.rank) {
                multiply(graph, alpha, tile, b_part, T(1), own);
                continue;
            }
            Tile<T>& sum = sums[{i, tile.rank}];
            const bool first = sum.empty();
            if (first)
                sum = graph.temporary<T>(tile.rank, {tile.rows(), c_cols.size()}, c.layout());
            multiply(graph, alpha, tile, b_part, T(first ? 0 : 1), sum);
        }
    }
    for (const auto& [key, sum] : sums) {
        deposit(graph, sum, c, rows[key.first].indices, c_cols, Merge::add);
    }
}

template <class T>
void keeping_a(Graph& graph, T alpha, const TiledMatrix<T>& a, const TiledMatrix<T>& b, T beta,
               const TiledMatrix<T>& c) {
    scale(graph, beta, c);
    for (const Strip& col : c.col_strips()) add_keeping_a(graph, alpha, a, b, c, col.indices);
}

}  // namespace

template <class T>
void scale(Graph& graph, T factor, const TiledMatrix<T>& a) {
    if (factor == T(1)) return;
    a.for_each_tile_of(graph.rank(), [&](const Tile<T>& tile, const Strip&, const Strip&) {
        if (factor == T(0)) {
            graph.submit(codelets::Scale<T>{factor}, write(tile));
        } else {
            graph.submit(codelets::Scale<T>{factor}, readwrite(tile));
        }
    });
}

template <class T>
void gemm(Graph& graph, T alpha, const TiledMatrix<T>& a, const TiledMatrix<T>& b, T beta,
          const TiledMatrix<T>& c) {
    if (c.empty()) return;
    if (alpha == T(0) || a.cols() == 0) return scale(graph, beta, c);
    // Moving C means summing its parts too, so it stays unless another is clearly larger.
    constexpr double clearly = 2;
    const auto outweighs = [&](const TiledMatrix<T>& x, const TiledMatrix<T>& other) {
        return graph.ranks().size() > 1 && !x.conjugated() &&
               x.shape().entries() > clearly * c.shape().entries() &&
               x.shape().entries() >= other.shape().entries();
    };
    if (outweighs(a, b)) return keeping_a(graph, alpha, a, b, beta, c);
    if (outweighs(b, a)) {
        return keeping_a(graph, alpha, b.transposed(), a.transposed(), beta, c.transposed());
    }
    keeping_c(graph, alpha, a, b, beta, c);
}

#define INSTANTIATE(T)                                                             \
    template void scale(Graph&, T, const TiledMatrix<T>&);                         \
    template void gemm(Graph&, T, const TiledMatrix<T>&, const TiledMatrix<T>&, T, \
                       const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
