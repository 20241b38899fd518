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
    const double panel = Shape{std::max<Index>(1, local.rows), width}.entries() * sizeof(T);
    double bytes = panel_workspace(local, width, sizeof(T));
    // Other ranks' panels would arrive ahead of their use, and push the group off the GPU.
    if (graph.device_cache() != nullptr && graph.ranks().size() > 1) bytes = 2 * panel;
    return {graph.with_workspace(std::max(graph.workspace_limit(), std::size_t(bytes))),
            bytes / panel};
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

    /// For work on all of A, by its block columns.
    OutOfCore(Graph& graph, TiledMatrix<T> a) : graph_(graph), a_(std::move(a)) {
        if (!graph.cache_room() || a_.empty()) return;
        const std::vector<Strip> rows = a_.row_strips();
        if (rows.size() == processes_of(rows).size()) form_groups(a_.col_blocks(), false);
    }
    /// For work on its lower triangle, by these panels. The tiles above them take no room.
    OutOfCore(Graph& graph, TiledMatrix<T> a, const std::vector<Range>& panels)
        : graph_(graph), a_(std::move(a)) {
        if (graph.cache_room() && !a_.empty()) form_groups(panels, true);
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
    /// From the last column back, so that the short group is the first: it has no panels to wait
    /// for. Each rank deals its columns to its GPUs in turn.
    void form_groups(const std::vector<Range>& panels, bool only_lower) {
        const auto [room, gpus] = graph_.cache_room().value();
        const std::vector<Strip> rows = a_.row_strips();
        const Index width = std::ranges::max(panels, {}, &Range::size).size();
        const Index in_transit =
            only_lower ? tuning::panels_in_transit : tuning::columns_in_transit;
        std::map<int, Index> dealt;                   // to a rank of each process column
        std::map<std::pair<int, Index>, Index> held;  // bytes, on each of its GPUs
        groups_.clear();
        for (std::size_t j = panels.size(); j-- > 0;) {
            const Range panel = panels[j];
            const Index bytes =
                height(rows, only_lower ? panel.begin : 0) * width * Index(sizeof(T));
            const int owner = a_.owner_of(0, panel.begin);
            const std::pair gpu(owner, dealt[owner]++ % gpus);
            if (groups_.empty() || (held[gpu] > 0 && held[gpu] + (1 + in_transit) * bytes > room)) {
                groups_.push_back(panel);
                held.clear();
            }
            groups_.back().begin = panel.begin;
            held[gpu] += bytes;
        }
        std::ranges::reverse(groups_);
    }

    /// The most rows that a rank has in the tiles that reach down to row `first` or beyond.
    static Index height(const std::vector<Strip>& rows, Index first) {
        std::map<int, Index> heights;
        Index most = 0;
        for (const Strip& row : rows) {
            if (row.indices.hull().end > first)
                most = std::max(most, heights[row.process] += row.indices.size());
        }
        return most;
    }

    /// The bus serves in order, so the small table must not come behind the next panel.
    void prefetch(const Stored& panel) {
        graph_.prefetch(panel.table.buffer, Mode::read);
        graph_.prefetch(buffer_at(panel.cols.begin), Mode::read);
    }

    /// With groups of whole columns, a rank has at most one tile of a block column. Null if it has
    /// none.
    [[nodiscard]] std::shared_ptr<Buffer> buffer_at(Index col) const {
        std::shared_ptr<Buffer> buffer;
        a_.col_range({col, col + 1})
            .for_each_local_tile(
                [&](const Tile<T>& tile, const Strip&, const Strip&) { buffer = tile.buffer; });
        return buffer;
    }

    Graph& graph_;
    TiledMatrix<T> a_;
    std::vector<Range> groups_{a_.all_cols()};
    std::vector<Stored> stored_;
};

}  // namespace inlay
