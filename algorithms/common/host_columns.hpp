#pragma once
// Between a few columns that every rank holds whole, and a matrix's tiles.

#include <span>
#include <vector>

#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

template <class W>
using ColumnOf = std::vector<W>;
template <class W>
using ColumnsOf = std::vector<ColumnOf<W>>;
using Column = ColumnOf<double>;

namespace detail {

/// Has `visit(entry, row, col)` called for this rank's entries, on the host.
template <Mode M, class T, class Visit>
void visit_on_host(Graph& graph, const TiledMatrix<T>& a, Visit visit) {
    a.for_each_local_tile([&](const Tile<T>& tile, const Strip& row, const Strip& col) {
        std::vector<Index> cols;
        col.indices.list_into(cols);
        graph.on_host(Access<T, M>{tile}, [visit, rows = row.indices, cols](auto block) {
            for (Index j = 0; j < block.cols; ++j) {
                Index i = 0;
                for (const Range& range : rows.ranges()) {
                    for (Index r = range.begin; r < range.end; ++r)
                        visit(block(i++, j), r, cols[j]);
                }
            }
        });
    });
}

}  // namespace detail

template <class T>
void write_columns(Graph& graph, ColumnsOf<Wide<T>> columns, const TiledMatrix<T>& a) {
    const auto kept = std::make_shared<const ColumnsOf<Wide<T>>>(std::move(columns));
    detail::visit_on_host<Mode::write>(
        graph, a, [kept](T& entry, Index row, Index col) { entry = T((*kept)[col][row]); });
}

/// It waits for the graph. Collective.
template <class T>
ColumnsOf<Wide<T>> read_columns(Graph& graph, const TiledMatrix<T>& a) {
    const auto columns =
        std::make_shared<ColumnsOf<Wide<T>>>(a.cols(), ColumnOf<Wide<T>>(a.rows()));
    detail::visit_on_host<Mode::read>(
        graph, a, [columns](T entry, Index row, Index col) { (*columns)[col][row] = entry; });
    graph.wait();
    for (auto& column : *columns)
        graph.ranks().sum(
            {reinterpret_cast<double*>(column.data()), column.size() * (is_complex<T> ? 2 : 1)});
    return std::move(*columns);
}

/// The columns' entries at `first` plus `indices`, as a tile on `rank`.
inline Tile<double> columns_tile(Graph& graph, int rank, std::span<const Column> columns,
                                 const IndexSet& indices, Index first = 0) {
    auto tile =
        graph.temporary<double>(rank, {indices.size(), std::ssize(columns)}, Layout::column_major);
    if (!tile.is_local()) return tile;
    Column wanted;
    for (const Column& values : columns) {
        const auto start = values.begin() + first;
        for (const Range& range : indices.ranges())
            wanted.insert(wanted.end(), start + range.begin, start + range.end);
    }
    graph.on_host(write(tile), [wanted = std::move(wanted)](Block<double> block) {
        block.for_each([&](Index i, Index j) { block(i, j) = wanted[i + j * block.rows]; });
    });
    return tile;
}

}  // namespace inlay
