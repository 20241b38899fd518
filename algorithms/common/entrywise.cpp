#include "algorithms/common/entrywise.hpp"

#include "algorithms/common/host_columns.hpp"
#include "codelets/entrywise/convert.hpp"
#include "codelets/entrywise/scale.hpp"
#include "codelets/entrywise/scale_rows.hpp"

namespace inlay {
namespace {

/// One tile of B. Where A's entries have to be copied first, it is halved until the copy is small.
template <class From, class To>
void convert_into(Graph& graph, Wide<To> factor, const TiledMatrix<From>& a,
                  const TiledMatrix<To>& b, const Strip& row, const Strip& col) {
    const IndexSet only(Range{0, 1});
    const IndexSet& rows = a.rows() == 1 ? only : row.indices;
    const IndexSet& cols = a.cols() == 1 ? only : col.indices;
    const double bytes = Shape{rows.size(), cols.size()}.entries() * sizeof(From);
    if (bytes > graph.largest_copy() && window_on(a, rows, cols).rank != b.owner(row, col)) {
        const bool by_rows = rows.size() > cols.size();
        const Strip& longer = by_rows ? row : col;
        for (const Strip& half : longer.pieces(ceil_div(longer.indices.size(), 2)))
            convert_into(graph, factor, a, b, by_rows ? half : row, by_rows ? col : half);
        return;
    }
    graph.submit(codelets::Convert<From, To>{factor},
                 read(fetch(graph, a, rows, cols, {b.owner(row, col)})), write(b.tile(row, col)));
}

}  // namespace

template <class T>
void scale(Graph& graph, Compute<T> factor, const TiledMatrix<T>& a) {
    if (factor == Compute<T>(1)) return;
    a.for_each_local_tile([&](const Tile<T>& tile, const Strip&, const Strip&) {
        if (factor == Compute<T>(0)) {
            graph.submit(codelets::Scale<T>{factor}, write(tile));
        } else {
            graph.submit(codelets::Scale<T>{factor}, readwrite(tile));
        }
    });
}

template <class From, class To>
void scale_rows(Graph& graph, const Column& scales, const TiledMatrix<From>& a,
                const TiledMatrix<To>& b) {
    const std::vector<Strip> cols = b.col_strips();
    for (const Strip& row : b.row_strips()) {
        Tile<double> own_scales;
        for (const Strip& col : cols) {
            const Tile<To> tile = b.tile(row, col);
            const Tile<From> part = fetch(graph, a, row.indices, col.indices, {tile.rank});
            if (!tile.is_local()) continue;
            if (own_scales.empty())
                own_scales = columns_tile<double>(graph, tile.rank, {&scales, 1}, row.indices);
            graph.submit(codelets::ScaleRows<From, To>{}, read(own_scales), read(part),
                         write(tile));
        }
    }
}

template <class From, class To>
void expand(Graph& graph, Wide<To> factor, const TiledMatrix<From>& a, const TiledMatrix<To>& b) {
    if (factor == 0.0) return scale(graph, 0, b);
    if constexpr (std::is_same_v<From, To>) {
        if (factor == 1.0 && a.shape() == b.shape()) return copy(graph, a, b);
    }
    const std::vector<Strip> rows = b.row_strips();
    for (const Strip& col : b.col_strips()) {
        for (const Strip& row : rows) convert_into(graph, factor, a, b, row, col);
    }
}

template <class T>
void conjugate_entries(Graph& graph, const TiledMatrix<T>& a) {
    a.for_each_local_tile([&](const Tile<T>& tile, const Strip&, const Strip&) {
        auto in_place = codelets::Copy<T>::all_of(tile.shape());
        in_place.conjugate = true;
        graph.submit(in_place, read(tile), readwrite(tile));
    });
}

template <class T>
void fill_random(Graph& graph, codelets::RandomField field, const TiledMatrix<T>& a) {
    a.for_each_local_piece([&](const Tile<T>& tile, const Strip& row, const Strip& col) {
        graph.submit(codelets::FillRandom<T>{field, row.indices, col.indices}, write(tile));
    });
}

#define INSTANTIATE(T)                                            \
    template decltype(scale<T>) scale<T>;                         \
    template decltype(conjugate_entries<T>) conjugate_entries<T>; \
    template decltype(fill_random<T>) fill_random<T>;
INLAY_FOR_EACH_ENTRY(INSTANTIATE)
#undef INSTANTIATE
#define INSTANTIATE(From, To) template decltype(expand<From, To>) expand<From, To>;
INLAY_FOR_EACH_CONVERSION(INSTANTIATE)
#undef INSTANTIATE
#define INSTANTIATE(T) template decltype(scale_rows<T, T>) scale_rows<T, T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE
template decltype(scale_rows<double, float>) scale_rows<double, float>;
template decltype(scale_rows<std::complex<double>, std::complex<float>>)
    scale_rows<std::complex<double>, std::complex<float>>;

}  // namespace inlay
