#pragma once

#include <algorithm>
#include <vector>

#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// The bytes that a rank may hold of panels and their products, beside this much of a matrix.
inline double panel_workspace(Shape local, Index width, std::size_t entry_bytes) {
    constexpr double share_of_matrix = 0.1;
    constexpr double panels = 3;
    constexpr double least = 16 << 20;
    return least + double(entry_bytes) * (share_of_matrix * local.entries() +
                                          panels * Shape{local.rows, width}.entries());
}

/// Gives the graph that workspace, and returns how many panels it holds.
template <class T>
double make_room_for_panels(Graph& graph, const TiledMatrix<T>& a, Index width) {
    Shape local = a.local_shape();
    if (graph.device_cache() != nullptr) local.cols = 0;
    const double bytes = panel_workspace(local, width, sizeof(T));
    graph.set_workspace_limit(std::max(graph.workspace_limit(), std::size_t(bytes)));
    return bytes / double(std::max<Index>(1, local.rows) * width * sizeof(T));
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
        if (graph.device_cache() == nullptr || a_.grid().ranks().size() > 1 ||
            a_.row_strips().size() != 1) {
            groups_ = {a_.all_cols()};
            return;
        }
        constexpr Index in_transit = 4;  // tiles: two arriving, one in use, and one leaving
        const Index width = std::min(a_.cols(), a_.store()->distribution().cols.block());
        const Index tiles =
            graph.device_cache()->budget() / std::max<Index>(1, a_.rows() * width * sizeof(T));
        const Index size = std::max<Index>(1, tiles - in_transit) * std::max(1, graph.gpu_count());
        // The short group is the first, as it has no panels to wait for.
        const std::vector<Range> blocks = a_.col_blocks();
        for (Index end = std::ssize(blocks); end > 0; end -= size)
            groups_.push_back({blocks[std::max<Index>(0, end - size)].begin, blocks[end - 1].end});
        std::reverse(groups_.begin(), groups_.end());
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

    /// Calls `apply` for each stored panel, while the next one is on its way to the GPU.
    template <class Apply>
    void pass_stored(Apply apply) {
        for (std::size_t k = 0; k < stored_.size(); ++k) {
            if (k == 0) prefetch(stored_[k]);
            if (k + 1 < stored_.size()) prefetch(stored_[k + 1]);
            apply(stored_[k]);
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

    /// Where there are groups, a block column is a single tile.
    [[nodiscard]] std::shared_ptr<Buffer> buffer_at(Index col) const {
        const TiledMatrix<T> column = a_.col_range({col, col + 1});
        return column.tile(column.row_strips().front(), column.col_strips().front()).buffer;
    }

    Graph& graph_;
    TiledMatrix<T> a_;
    std::vector<Range> groups_;
    std::vector<Stored> stored_;
};

}  // namespace inlay
