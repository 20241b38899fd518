#pragma once

// The only ways in which entries get from one tile, or rank, to another. Every rank that takes
// part makes the same call; on the others it does nothing.

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "codelets/entrywise/copy.hpp"
#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

using codelets::Merge;

/// Which entries of one tile go where in another.
struct Route {
    Runs rows;
    Runs cols;
    Merge merge = Merge::replace;
    bool conjugate = false;

    static Route all_of(Shape shape) { return {{{0, 0, shape.rows}}, {{0, 0, shape.cols}}}; }
    [[nodiscard]] Shape shape() const { return {total_length(rows), total_length(cols)}; }
};

/// The same sources, with their targets side by side from 0.
inline Runs packed(const Runs& runs) {
    Runs result;
    Index next = 0;
    for (const Run& run : runs) {
        append(result, {run.from, next, run.length});
        next += run.length;
    }
    return result;
}

/// The same targets, from sources that are side by side.
inline Runs unpacked(const Runs& runs) {
    return reversed(packed(reversed(runs)));
}

namespace detail {

template <class T>
void copy_here(Graph& graph, const Tile<T>& from, const Tile<T>& to, const Route& route) {
    if (from.rank != graph.rank()) return;
    const codelets::Copy<T> copy{route.rows, route.cols, route.merge, route.conjugate};
    if (route.merge == Merge::replace && route.shape() == to.shape()) {
        graph.submit(copy, read(from), write(to));
    } else {
        graph.submit(copy, read(from), readwrite(to));
    }
}

}  // namespace detail

/// The routed entries of a tile, side by side in a new temporary on the same rank.
template <class T>
Tile<T> pack(Graph& graph, const Tile<T>& from, const Route& route) {
    Tile<T> message = graph.temporary<T>(from.rank, route.shape(), from.layout());
    detail::copy_here(graph, from, message, {packed(route.rows), packed(route.cols)});
    return message;
}

namespace detail {

/// Takes a tile from its rank, unless that is this one, and passes it on as one message.
template <class T>
Tile<T> forward(Graph& graph, const Tile<T>& tile, std::span<const int> next_ranks,
                const Tile<T>& after = {}) {
    const auto like_it = [&](int rank) {
        return graph.temporary<T>(rank, tile.shape(), tile.layout());
    };
    Tile<T> here = tile;
    if (tile.rank != graph.rank()) {
        here = like_it(graph.rank());
        graph.transmit(tile, here, after);
    } else if (!tile.whole) {
        here = pack(graph, tile, Route::all_of(tile.shape()));
    }
    for (const int rank : next_ranks) graph.transmit(here, like_it(rank));
    return here;
}

/// Rectangles of up to so many entries, each as contiguous in memory as can be.
inline std::vector<Window> pieces_of(Shape shape, Layout layout, Index most_entries) {
    const Shape stored = stored_shape(shape, layout);
    const Index height = std::min(stored.rows, most_entries);
    std::vector<Window> pieces;
    for (const Range cols : cut_up({0, stored.cols}, most_entries / height)) {
        for (const Range rows : cut_up({0, stored.rows}, height))
            pieces.push_back(layout == Layout::row_major ? Window{rows, cols}.flipped()
                                                         : Window{rows, cols});
    }
    return pieces;
}

/// From the first of `ranks`, which has it, to the others. Returns this rank's copy, if it has one.
template <class T>
Tile<T> broadcast(Graph& graph, Tile<T> tile, std::span<const int> ranks) {
    const Index me = std::ranges::find(ranks, graph.rank()) - ranks.begin();
    if (me == std::ssize(ranks) || ranks.size() == 1 || tile.empty()) return tile;
    const Network::Broadcast plan = graph.plan_broadcast(tile.shape().entries() * sizeof(T), ranks);
    const Index first_child = std::min(plan.fan_out * me + 1, std::ssize(ranks));
    const auto children =
        ranks.subspan(first_child, std::min(plan.fan_out, std::ssize(ranks) - first_child));
    if (me > 0) tile = {nullptr, ranks[(me - 1) / plan.fan_out], tile.window};
    if (!plan.piece_bytes) {
        const Tile<T> copy = forward(graph, tile, children);
        return me == 0 ? tile : copy;
    }
    const Tile<T> mine =
        me == 0 ? tile : graph.temporary<T>(graph.rank(), tile.shape(), tile.layout());
    const Index most_entries = std::max<Index>(1, Index(*plan.piece_bytes / sizeof(T)));
    // MPI interleaves the messages that are under way, so with many, all would arrive last.
    std::array<Tile<T>, 3> under_way;
    for (std::size_t i = 0;
         const Window& piece : pieces_of(tile.shape(), tile.layout(), most_entries)) {
        Tile<T>& copy = under_way[i++ % under_way.size()];
        copy = forward(graph, tile.sub(piece.rows, piece.cols), children, copy);
        if (me > 0)
            copy_here(graph, copy, mine.sub(piece.rows, piece.cols), Route::all_of(copy.shape()));
    }
    return mine;
}

}  // namespace detail

/// The tile's entries on `rank`: the tile itself if it is there.
template <class T>
Tile<T> send_to(Graph& graph, const Tile<T>& tile, int rank) {
    if (tile.rank == rank) return tile;
    const Tile<T> copy = detail::broadcast(graph, tile, std::array{tile.rank, rank});
    return copy.rank == rank ? copy : graph.temporary<T>(rank, tile.shape(), tile.layout());
}

/// Sends a message that `pack` made for this route, and unpacks it into its target.
template <class T>
void deliver(Graph& graph, const Tile<T>& message, const Tile<T>& to, const Route& route) {
    detail::copy_here(graph, send_to(graph, message, to.rank), to,
                      {unpacked(route.rows), unpacked(route.cols), route.merge, route.conjugate});
}

template <class T>
void move_entries(Graph& graph, const Tile<T>& from, const Tile<T>& to, const Route& route) {
    if (route.rows.empty() || route.cols.empty()) return;
    if (from.rank == to.rank) return detail::copy_here(graph, from, to, route);
    if (from.rank != graph.rank() && to.rank != graph.rank()) return;
    const bool as_it_is =
        route.rows.size() == 1 && route.cols.size() == 1 && route.shape() == from.shape();
    deliver(graph, as_it_is ? from : pack(graph, from, route), to, route);
}

/// Adds a tile to one of the same shape, on any rank.
template <class T>
void add_to(Graph& graph, const Tile<T>& from, const Tile<T>& to) {
    move_entries(graph, from, to, {{{0, 0, to.rows()}}, {{0, 0, to.cols()}}, Merge::add});
}

/// Passes a tile on to `ranks`, so that nobody sends it more than twice, and the ranks that follow
/// its owner in the list have it first. Returns this rank's copy, if it has one.
template <class T>
Tile<T> share(Graph& graph, Tile<T> tile, std::vector<int> ranks) {
    if (ranks.empty()) return tile;
    const auto owner = std::find(ranks.begin(), ranks.end(), tile.rank);
    if (owner == ranks.end()) {
        tile = send_to(graph, tile, ranks.front());
    } else {
        std::rotate(ranks.begin(), owner, ranks.end());
    }
    return detail::broadcast(graph, tile, ranks);
}

/// A shared tile as all ranks name the copy that this one of them has.
template <class T>
Tile<T> held_by(int rank, const Tile<T>& shared) {
    return shared.rank == rank ? shared : Tile<T>{nullptr, rank, shared.window};
}

/// Where each of `ranks` makes its own copy of a tile, the place among them of the copy that this
/// rank names: its own, or else the first.
inline std::size_t nearest_copy(const Graph& graph, std::span<const int> ranks) {
    const auto own = std::ranges::find(ranks, graph.rank());
    return own == ranks.end() ? 0 : own - ranks.begin();
}

/// Those that make the call together.
inline std::vector<int> all_ranks(const Graph& graph) {
    std::vector<int> ranks(graph.ranks().size());
    std::iota(ranks.begin(), ranks.end(), ranks.size() == 1 ? graph.rank() : 0);
    return ranks;
}

template <class T>
Tile<T> on_all_ranks(Graph& graph, const Tile<T>& tile) {
    return share(graph, tile, all_ranks(graph));
}

/// A column-major temporary of which each rank has its own.
template <class T>
Tile<T> replica(Graph& graph, Shape shape, int preferred_gpu = no_gpu) {
    return graph.temporary<T>(graph.rank(), shape, Layout::column_major, preferred_gpu);
}

/// This rank's part of some work on replicas, where the ranks divide it evenly.
inline Range own_share(const Graph& graph, Index count) {
    const Index ranks = graph.ranks().size();
    const Index me = ranks == 1 ? 0 : graph.rank();
    return {me * count / ranks, (me + 1) * count / ranks};
}

/// On each of the graph's ranks, the sum of the like temporaries that `tile_on(rank)` makes on
/// them. It goes up a binomial tree and then from its root to all, so that all get the same bits.
template <class TileOn>
auto sum_over_ranks(Graph& graph, TileOn tile_on) {
    const std::vector<int> ranks = all_ranks(graph);
    const int me = graph.rank();
    const auto sum = tile_on(me);
    for (int step = 1; step < std::ssize(ranks) && me % step == 0 && !sum.empty(); step *= 2) {
        const int to = me - me % (2 * step);
        if (to + step < std::ssize(ranks)) add_to(graph, held_by(to + step, sum), held_by(to, sum));
    }
    return share(graph, held_by(ranks.front(), sum), ranks);
}

/// Each rank's replica becomes the sum of them all.
template <class T>
void add_up_over_ranks(Graph& graph, const Tile<T>& own) {
    const Tile<T> sum = sum_over_ranks(graph, [&](int /*rank*/) { return own; });
    if (sum.buffer != own.buffer) move_entries(graph, sum, own, Route::all_of(own.shape()));
}

/// Calls `visit(tile, route)` for each tile of `a` that holds some of the given entries, with the
/// route from that tile to an array of just those rows and columns. The tiles are not conjugated.
template <class T, class Visit>
void for_each_part(const TiledMatrix<T>& a, const IndexSet& rows, const IndexSet& cols,
                   Visit visit) {
    const TiledMatrix<T> hull = a.stored().sub(rows.hull(), cols.hull());
    const IndexSet wanted_rows = rows.seen_through(rows.hull());
    const IndexSet wanted_cols = cols.seen_through(cols.hull());
    const std::vector<Strip> col_strips = hull.col_strips();
    for (const Strip& row : hull.row_strips()) {
        const Runs row_runs = match(row.indices, wanted_rows);
        if (row_runs.empty()) continue;
        for (const Strip& col : col_strips) {
            Runs col_runs = match(col.indices, wanted_cols);
            if (col_runs.empty()) continue;
            visit(hull.tile(row, col), Route{row_runs, std::move(col_runs)});
        }
    }
}

/// The given entries as a window on one of `a`'s own tiles, if they are one. Else an empty tile.
template <class T>
Tile<T> window_on(const TiledMatrix<T>& a, const IndexSet& rows, const IndexSet& cols) {
    Tile<T> window;
    if (a.conjugated()) return window;
    if (a.store()->is_one_tile() && rows.ranges().size() == 1 && cols.ranges().size() == 1)
        return a.sub(rows.hull(), cols.hull()).only_tile();
    for_each_part(a, rows, cols, [&](const Tile<T>& tile, const Route& route) {
        const Run row = route.rows.front();
        const Run col = route.cols.front();
        if (row.length == rows.size() && col.length == cols.size()) {
            window = tile.sub({row.from, row.from + row.length}, {col.from, col.from + col.length});
        }
    });
    return window;
}

/// Copies the given entries of `a`, wherever they are, into one tile of their shape.
template <class T>
void collect_into(Graph& graph, const TiledMatrix<T>& a, const IndexSet& rows, const IndexSet& cols,
                  const Tile<T>& target) {
    for_each_part(a, rows, cols, [&](const Tile<T>& tile, Route route) {
        route.conjugate = a.conjugated();
        move_entries(graph, tile, target, route);
    });
}

/// B = A, for any two distributions.
template <class T>
void copy(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) {
    const std::vector<Strip> rows = b.row_strips();
    for (const Strip& col : b.col_strips()) {
        for (const Strip& row : rows)
            collect_into(graph, a, row.indices, col.indices, b.tile(row, col));
    }
}

/// The reverse of `collect_into`.
template <class T>
void deposit(Graph& graph, const Tile<T>& source, const TiledMatrix<T>& a, const IndexSet& rows,
             const IndexSet& cols, Merge merge = Merge::replace) {
    for_each_part(a, rows, cols, [&](const Tile<T>& tile, const Route& route) {
        move_entries(graph, source, tile, {reversed(route.rows), reversed(route.cols), merge});
    });
}

/// The given entries of `a` as one tile to be read on each of `ranks`, with no copy where they
/// already are one.
template <class T>
Tile<T> fetch(Graph& graph, const TiledMatrix<T>& a, const IndexSet& rows, const IndexSet& cols,
              std::vector<int> ranks) {
    if (ranks.empty()) return {};
    Tile<T> tile = window_on(a, rows, cols);
    if (tile.empty()) {
        tile = graph.temporary<T>(ranks.front(), {rows.size(), cols.size()}, a.layout());
        collect_into(graph, a, rows, cols, tile);
    }
    return share(graph, tile, std::move(ranks));
}

/// Lets `change` work on the given entries of `a` as one tile on `rank`.
template <class T, class Change>
void modify(Graph& graph, const TiledMatrix<T>& a, const IndexSet& rows, const IndexSet& cols,
            int rank, Change change) {
    if (const Tile<T> tile = window_on(a, rows, cols); tile.rank == rank) return change(tile);
    const Tile<T> copy = graph.temporary<T>(rank, {rows.size(), cols.size()}, a.layout());
    collect_into(graph, a, rows, cols, copy);
    change(copy);
    deposit(graph, copy, a, rows, cols);
}

/// The process rows, or columns, that have these strips: each once, in the strips' order.
inline std::vector<int> processes_of(const std::vector<Strip>& strips) {
    std::vector<int> processes;
    for (const Strip& strip : strips) {
        if (std::ranges::find(processes, strip.process) == processes.end())
            processes.push_back(strip.process);
    }
    return processes;
}

/// The ranks that own the tiles where `row` crosses `cols`, in that order.
template <class T>
std::vector<int> owners_along(const TiledMatrix<T>& a, const Strip& row,
                              const std::vector<Strip>& cols) {
    std::vector<int> ranks = processes_of(cols);
    for (int& rank : ranks) rank = a.owner(row.process, rank);
    return ranks;
}

}  // namespace inlay
