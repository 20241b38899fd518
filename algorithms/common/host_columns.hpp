#pragma once
// Between a few columns that every rank holds whole, and a matrix's tiles.

#include <span>
#include <vector>

#include "algorithms/common/host_value.hpp"
#include "algorithms/common/movement.hpp"

namespace inlay {

template <class W>
using ColumnOf = std::vector<W>;
template <class W>
using ColumnsOf = std::vector<ColumnOf<W>>;
using Column = ColumnOf<double>;

/// The numbers of a set's members, counted from `first`.
inline std::vector<Index> listed(const IndexSet& indices, Index first = 0) {
    std::vector<Index> all;
    indices.list_into(all);
    for (Index& index : all) index += first;
    return all;
}

/// These rows and columns become the tile's entries.
template <class T, class W>
void write_tile(Graph& graph, std::span<const ColumnOf<W>> columns, const std::vector<Index>& rows,
                const IndexSet& cols, const Tile<T>& tile) {
    std::vector<T> wanted;
    wanted.reserve(tile.rows() * tile.cols());
    for (const Index col : listed(cols)) {
        for (const Index row : rows) wanted.push_back(T(columns[col][row]));
    }
    graph.on_host(write(tile), [wanted = std::move(wanted)](Block<T> block) {
        block.for_each([&](Index i, Index j) { block(i, j) = wanted[i + j * block.rows]; });
    });
}

template <class T>
void write_columns(Graph& graph, const ColumnsOf<Wide<T>>& columns, const TiledMatrix<T>& a) {
    a.for_each_local_tile([&](const Tile<T>& tile, const Strip& row, const Strip& col) {
        write_tile<T, Wide<T>>(graph, columns, listed(row.indices), col.indices, tile);
    });
}

/// The columns' entries at `first` plus `indices`, as a tile on `rank`.
template <class W>
Tile<W> columns_tile(Graph& graph, int rank, std::span<const ColumnOf<W>> columns,
                     const IndexSet& indices, Index first = 0) {
    const Range cols{0, std::ssize(columns)};
    auto tile = graph.temporary<W>(rank, {indices.size(), cols.size()}, Layout::column_major);
    if (tile.is_local()) write_tile(graph, columns, listed(indices, first), cols, tile);
    return tile;
}

/// Columns that tiles are added to.
template <class W>
class ColumnSums {
public:
    explicit ColumnSums(Shape shape)
        : shape_(shape), sums_(ColumnsOf<W>(shape.cols, ColumnOf<W>(shape.rows))) {}

    template <class T>
    void add(Graph& graph, const Tile<T>& tile, const IndexSet& rows, const IndexSet& cols,
             Index first_row = 0) const {
        sums_.take_in(graph, tile, [=](ColumnsOf<W>& all, Block<const T> found) {
            const std::vector<Index> down = listed(rows, first_row);
            const std::vector<Index> across = listed(cols);
            found.for_each([&](Index i, Index j) { all[across[j]][down[i]] += W(found(i, j)); });
        });
    }

    /// Of all the ranks' tiles, with the same bits on each. It waits for them, and is collective.
    ColumnsOf<W> total(Graph& graph) const {
        const ColumnsOf<W>& own = sums_.wait(graph);
        if (graph.ranks().size() == 1) return own;
        return over_ranks(
            graph, shape_, [&](int /*rank*/) -> const auto& { return own; });
    }

    /// Each rank's number, on all of them.
    static ColumnOf<W> from_each_rank(Graph& graph, W own) {
        const Index ranks = graph.ranks().size();
        if (ranks == 1) return {own};
        const auto among_zeros = [&](int rank) {
            ColumnOf<W> numbers(ranks);
            numbers[rank] = own;
            return ColumnsOf<W>{numbers};
        };
        return over_ranks(graph, {ranks, 1}, among_zeros).front();
    }

private:
    static ColumnsOf<W> over_ranks(Graph& graph, Shape shape, const auto& columns_of) {
        const Range rows{0, shape.rows};
        const Tile<W> sum = sum_over_ranks(
            graph, [&](int rank) { return columns_tile<W>(graph, rank, columns_of(rank), rows); });
        const ColumnSums all(shape);
        all.add(graph, sum, rows, Range{0, shape.cols});
        return all.sums_.wait(graph);
    }

    Shape shape_;
    HostValue<ColumnsOf<W>> sums_;
};

/// A tile that every rank has, by columns on its host. It waits for the entries.
template <class T>
std::vector<T> entries_of_replica(Graph& graph, const Tile<T>& tile) {
    const HostValue found(std::vector<T>(tile.rows() * tile.cols()));
    found.take_in(graph, tile, [](std::vector<T>& all, Block<const T> entries) {
        std::copy_n(entries.data, all.size(), all.data());
    });
    return found.wait(graph);
}

/// The largest of the ranks' numbers. It waits for them.
inline double largest_of_ranks(Graph& graph, double own) {
    return std::ranges::max(ColumnSums<double>::from_each_rank(graph, own));
}

/// On every rank. It waits for the entries, and is collective.
template <class T>
ColumnsOf<Wide<T>> read_columns(Graph& graph, const TiledMatrix<T>& a) {
    const ColumnSums<Wide<T>> all(a.shape());
    a.for_each_local_tile([&](const Tile<T>& tile, const Strip& row, const Strip& col) {
        all.add(graph, tile, row.indices, col.indices);
    });
    return all.total(graph);
}

}  // namespace inlay
