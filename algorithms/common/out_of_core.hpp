#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "algorithms/common/movement.hpp"
#include "algorithms/common/plan.hpp"

namespace inlay {

struct [[nodiscard]] RoomForPanels {
    Scoped<std::size_t> workspace;
    double panels;  ///< How many it holds.
};

/// Gives the graph the workspace for such panels, while the result lives.
template <class T>
RoomForPanels make_room_for_panels(Graph& graph, const TiledMatrix<T>& a, Index width) {
    Shape local = a.local_shape();
    if (graph.device_cache() != nullptr) local.cols = 0;
    const double bytes = panel_workspace(local, width, sizeof(T));
    return {graph.with_workspace(std::max(graph.workspace_limit(), std::size_t(bytes))),
            bytes / double(std::max<Index>(1, local.rows) * width * sizeof(T))};
}

/// The numbers of a lower triangle's block columns, in groups that each fit the GPUs, beside the
/// few earlier columns that are passing through each.
template <class T>
std::vector<Range> groups_of_triangle(const Graph& graph, const TiledMatrix<T>& a,
                                      const std::vector<Range>& blocks) {
    if (graph.device_cache() == nullptr || graph.ranks().size() > 1)
        return {{0, std::ssize(blocks)}};
    const auto column_bytes = [&](Index j) {
        const Index in_first_tile = a.below(blocks[j].begin).row_strips().front().offset;
        return (in_first_tile + a.rows() - blocks[j].begin) * blocks[j].size() * Index(sizeof(T));
    };
    constexpr Index in_transit = 3;
    std::vector<Range> groups;
    Index room = 0;
    for (Index j = 0; j < std::ssize(blocks); ++j) {
        if (column_bytes(j) > room) {
            groups.push_back({j, j});
            room =
                (graph.device_cache()->budget() - in_transit * column_bytes(j)) * graph.gpu_count();
        }
        room -= column_bytes(j);
        ++groups.back().end;
    }
    return groups;
}

/// The columns of a factorization, in groups that each fit the GPUs. One group stays there while
/// the panels to its left pass through once, and is then factored. A matrix that fits is one group,
/// and then nothing here moves anything.
template <class T>
class OutOfCore {
public:
    /// A panel that has been factored, with the small table that goes with it, such as its pivots.
    struct Stored {
        Range cols;
        Tile<int> table;
    };

    OutOfCore(Graph& graph, TiledMatrix<T> a) : graph_(graph), a_(std::move(a)) {
        const std::vector<Strip> rows = a_.row_strips();
        if (!graph.cache_room() || a_.empty() || rows.size() != processes_of(rows).size()) {
            groups_ = {a_.all_cols()};
            return;
        }
        constexpr Index in_transit = 4;  // tiles: two arriving, one in use, and one leaving
        const Index width = std::min(a_.cols(), a_.block_width());
        Index height = 0;
        for (const Strip& row : rows) height = std::max(height, row.indices.size());
        const auto [bytes, gpus] = *graph.cache_room();
        const Index most =
            std::max<Index>(1, bytes / (height * width * Index(sizeof(T))) - in_transit) * gpus;
        // The short group is the first, as it has no panels to wait for.
        const std::vector<Range> blocks = a_.col_blocks();
        std::map<int, Index> held;  // by a rank of each process column
        for (std::size_t j = blocks.size(); j-- > 0;) {
            const Range block = blocks[j];
            const int owner = a_.owner_of(0, block.begin);
            if (groups_.empty() || held[owner] == most) {
                groups_.push_back(block);
                held.clear();
            }
            groups_.back().begin = block.begin;
            ++held[owner];
        }
        std::ranges::reverse(groups_);
    }

    [[nodiscard]] const std::vector<Range>& groups() const { return groups_; }
    [[nodiscard]] bool fits() const { return groups_.size() <= 1; }
    /// All that `put_away` has been given, in order. None if the matrix fits.
    [[nodiscard]] const std::vector<Stored>& stored() const { return stored_; }

    /// A panel of this group is done. It leaves the GPU, and the next group takes its room.
    void put_away(Range group, Stored panel) {
        if (fits()) return;
        stored_.push_back(panel);
        if (group.end == a_.cols()) return;
        evict(panel.cols);
        graph_.evict(panel.table.buffer);
        const auto next = std::ranges::find(groups_, group.end, &Range::begin);
        const std::vector<Range> coming = a_.col_range(*next).col_blocks();
        const std::size_t done = a_.col_range({group.begin, panel.cols.begin}).col_blocks().size();
        // The rest follow the first panel, so that the GPU has work while they arrive.
        if (done < coming.size() - coming.size() / 6)
            graph_.prefetch(buffer_at(next->begin + coming[done].begin), Mode::readwrite);
    }

    /// Calls `apply(load(panel), panel)` for each stored panel, while the next one is on its way.
    template <class Load, class Apply>
    void pass_stored(Load load, Apply apply) {
        const auto bring = [&](const Stored& panel) {
            prefetch(panel);
            return load(panel);
        };
        if (stored_.empty()) return;
        auto next = bring(stored_.front());
        for (std::size_t k = 0; k < stored_.size(); ++k) {
            auto loaded = std::move(next);
            next = k + 1 < stored_.size() ? bring(stored_[k + 1]) : loaded;
            apply(std::move(loaded), stored_[k]);
            evict(stored_[k].cols);
            graph_.evict(stored_[k].table.buffer);
        }
    }

    void evict(Range panel) { graph_.evict(buffer_at(panel.begin)); }

private:
    /// The bus serves in order, so the small table must not come behind the next panel.
    void prefetch(const Stored& panel) {
        graph_.prefetch(panel.table.buffer, Mode::read);
        graph_.prefetch(buffer_at(panel.cols.begin), Mode::read);
    }

    /// Where there are groups, a rank has at most one tile of a block column. Null if it has none.
    [[nodiscard]] std::shared_ptr<Buffer> buffer_at(Index col) const {
        std::shared_ptr<Buffer> buffer;
        a_.col_range({col, col + 1})
            .for_each_local_tile(
                [&](const Tile<T>& tile, const Strip&, const Strip&) { buffer = tile.buffer; });
        return buffer;
    }

    Graph& graph_;
    TiledMatrix<T> a_;
    std::vector<Range> groups_;
    std::vector<Stored> stored_;
};

}  // namespace inlay
