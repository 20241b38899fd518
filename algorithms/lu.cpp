#include "algorithms/lu.hpp"

#include "algorithms/lu_step.hpp"
#include "algorithms/lu_tuning.hpp"

namespace inlay {
namespace {

using PanelPivots = codelets::Pivots<const int>;

/// A task's priority is the time from it to the end along the longest path. Each step's tasks
/// are shorter than the last's, so both kinds of link in a path sum to squares.
class Priorities {
public:
    Priorities(Index steps, double panels_in_window, bool on_gpu)
        : steps_(double(steps)), panels_in_window_(panels_in_window), panel_cost_(on_gpu ? 4 : 1) {}

    /// For step k's work on the column that is the panel of step j. Far columns are as pressing
    /// as the last panel in the window, which waits for this step's memory.
    [[nodiscard]] Priority of(Index k, Index j) const {
        const double left = 1 - double(k) / steps_;
        const double due = std::min(double(j), double(k) + panels_in_window_ / left);
        const double left_when_due = std::max(0.0, 1 - due / steps_);
        const double path = left * left + panel_cost_ * left_when_due * left_when_due;

        return {int(path / (1 + panel_cost_) * (1 << 29)) - int(j - k), j <= k + 1};
    }

private:
    double steps_;
    double panels_in_window_;
    double panel_cost_;  // in updates of one column
};

/// The process columns that own some of the columns, in the order in which they need a panel.
template <class T>
std::vector<int> columns_with_work(const TiledMatrix<T>& a, const TiledMatrix<T>* carried) {
    std::vector<int> columns;
    std::vector<bool> seen(a.grid().cols());
    for (const TiledMatrix<T>* part : {&a, carried}) {
        for (const Strip& col : part != nullptr ? part->col_strips() : std::vector<Strip>{}) {
            if (!seen[col.process]) columns.push_back(col.process);
            seen[col.process] = true;
        }
    }
    return columns;
}

/// Right-looking within a group of columns, and left-looking between groups: a group stays on the
/// GPUs while the panels to its left pass through once. A matrix that fits is one group.
template <class T>
class Elimination {
public:
    /// With `carried`, those columns are updated too and L is dropped. Without, L is kept.
    Elimination(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>* carried,
                Precision updates)
        : graph_(graph), a_(a), carried_(carried), updates_(updates) {}

    std::shared_ptr<const PivotRecord> submit() {
        if (order_ == 0 || !a_.grid().contains(graph_.rank())) return record_;
        const Priorities priorities = open_window();
        std::size_t k = 0;
        for (std::size_t g = 0; g < groups_.size(); ++g) {
            graph_.set_priority(std::nullopt);
            for (std::size_t earlier = 0; earlier < k; ++earlier) apply_again(earlier, groups_[g]);
            const bool last = g + 1 == groups_.size();
            std::vector<Range> coming;
            if (!last) coming = a_.col_range(groups_[g + 1]).col_blocks();
            // The rest follow the first panel, so that the GPU has work while they arrive.
            coming.resize(coming.size() - coming.size() / 6);
            for (std::size_t i = 0; k < panels_.size() && panels_[k].begin < groups_[g].end; ++k) {
                take_step(Index(k), groups_[g], priorities);
                if (last) continue;
                graph_.dismiss(buffer_at(panels_[k].begin));
                graph_.dismiss(pivots_.back().buffer);
                if (i < coming.size())
                    graph_.bring(buffer_at(groups_[g].end + coming[i++].begin), Mode::readwrite);
            }
        }
        graph_.set_priority(std::nullopt);
        if (grouped() && carried_ == nullptr) swap_left_at_last();
        return record_;
    }

private:
    [[nodiscard]] bool grouped() const { return groups_.size() > 1; }

    Priorities open_window() {
        const ProcessGrid::Place me = a_.grid().place_of(graph_.rank());
        const Distribution& spread = a_.store()->distribution();
        const Shape local{spread.rows.extent_of(me.row),
                          grouped() ? groups_.back().size() : spread.cols.extent_of(me.col)};
        const double entries = lu_window_entries(a_.rows(), std::min(width_, order_), local,
                                                 spread.rows.strips().size() > 1);
        const double half_copies = updates_ == Precision::fp16 ? entries : 0;
        const double kept_pivots = grouped() ? PanelPivots::columns * sizeof(int) * order_ : 0;
        graph_.set_window(std::size_t((entries + half_copies) * sizeof(T) + kept_pivots));
        return {std::ssize(panels_), entries / double(std::max<Index>(1, local.rows) * width_),
                graph_.has_gpus()};
    }

    template <class Work>
    void for_my_columns(const TiledMatrix<T>& part, Work work) const {
        const int me = a_.grid().place_of(graph_.rank()).col;
        for (const Strip& col : part.col_strips()) {
            if (col.process == me) work(part, col);
        }
    }

    void take_step(Index k, Range group, const Priorities& priorities) {
        const auto [first, next] = panels_[k];
        const TiledMatrix<T> active = a_.below(first);
        graph_.set_priority(priorities.of(k, k));
        LuStep<T> step(graph_, active.col_range(panels_[k]), updates_);
        step.distribute(record_, first,
                        columns_with_work(active.col_range({first, a_.cols()}), carried_));
        if (grouped()) pivots_.push_back(step.pivots());

        for_my_columns(
            active.col_range({next, group.end}), [&](const auto& part, const Strip& col) {
                graph_.set_priority(priorities.of(k, k + 1 + col.indices.hull().begin / width_));
                step.update(part, col);
            });
        graph_.set_priority(Priority{priorities.of(k, std::ssize(panels_)).level});
        const bool keeps_lower = carried_ == nullptr || group.end < a_.cols();
        step.store(keeps_lower ? active.rows() : next - first);
        if (carried_ != nullptr) {
            for_my_columns(carried_->below(first),
                           [&](const auto& part, const Strip& col) { step.update(part, col); });
        } else if (!grouped()) {
            for_my_columns(active.col_range({0, first}),
                           [&](const auto& part, const Strip& col) { step.swap_rows(part, col); });
        }
    }

    [[nodiscard]] LuStep<T> recall(std::size_t k) const {
        return {graph_, a_.below(panels_[k].begin).col_range(panels_[k]), updates_, pivots_[k]};
    }

    /// The bus serves in order, so the small table must not come behind the next panel.
    void bring_panel(std::size_t k) {
        graph_.bring(pivots_[k].buffer, Mode::read);
        graph_.bring(buffer_at(panels_[k].begin), Mode::read);
    }

    void apply_again(std::size_t k, Range group) {
        if (k == 0) bring_panel(k);
        if (k + 1 < pivots_.size()) bring_panel(k + 1);
        LuStep<T> step = recall(k);
        for_my_columns(a_.below(panels_[k].begin).col_range(group),
                       [&](const auto& part, const Strip& col) { step.update(part, col); });
        graph_.dismiss(buffer_at(panels_[k].begin));
        graph_.dismiss(pivots_[k].buffer);
    }

    /// Later groups need each panel as it was factored, so these swaps wait. The last columns are
    /// still on the GPU, and go first.
    void swap_left_at_last() {
        for (std::size_t j = panels_.size(); j-- > 0;) {
            for (std::size_t k = j + 1; k < panels_.size(); ++k) {
                const TiledMatrix<T> column = a_.below(panels_[k].begin).col_range(panels_[j]);
                recall(k).swap_rows(column, column.col_strips().front());
            }
            graph_.dismiss(buffer_at(panels_[j].begin));
        }
    }

    /// Of a matrix in groups, whose block columns are single tiles.
    [[nodiscard]] std::shared_ptr<Buffer> buffer_at(Index col) const {
        const TiledMatrix<T> column = a_.col_range({col, col + 1});
        return column.tile(column.row_strips().front(), column.col_strips().front()).buffer;
    }

    Graph& graph_;
    const TiledMatrix<T>& a_;
    const TiledMatrix<T>* carried_;
    Precision updates_;
    Index order_ = std::min(a_.rows(), a_.cols());
    Index width_ = a_.store()->distribution().cols.block();
    std::vector<Range> panels_ = a_.col_range({0, order_}).col_blocks();
    std::vector<Range> groups_ = lu_groups(graph_, a_);
    std::shared_ptr<PivotRecord> record_ = std::make_shared<PivotRecord>(order_);
    std::vector<Tile<int>> pivots_;  // of each step so far, where there are groups
};

}  // namespace

Index PivotRecord::first_zero() const {
    const auto zero = std::find(zero_.begin(), zero_.end(), 1);
    return zero == zero_.end() ? 0 : zero - zero_.begin() + 1;
}

void PivotRecord::note(Index first, Block<const int> panel_pivots, Index height) {
    // After a failure the table holds anything, but the same on all ranks. They must still agree
    // on the messages that follow, so the rows are kept in range.
    const PanelPivots pivots{panel_pivots};
    for (Index t = 0; t < pivots.count(); ++t) {
        rows_[first + t] = first + std::clamp<Index>(pivots.row(t), t, height - 1);
        zero_[first + t] = char(pivots.first_zero() == t + 1);
    }
}

// The short group is the first, as it has no panels to wait for.
template <class T>
std::vector<Range> lu_groups(const Graph& graph, const TiledMatrix<T>& a) {
    if (graph.lodging() == nullptr || a.grid().ranks().size() > 1 || a.row_strips().size() != 1)
        return {a.all_cols()};
    constexpr Index in_transit = 4;  // tiles: two arriving, one in use, and one leaving
    const Index width = std::min(a.cols(), a.store()->distribution().cols.block());
    const Index tiles =
        graph.lodging()->budget() / std::max<Index>(1, a.rows() * width * sizeof(T));
    const Index size = std::max<Index>(1, tiles - in_transit) * std::max(1, graph.gpu_count());
    const std::vector<Range> blocks = a.col_blocks();
    std::vector<Range> groups;
    for (Index end = std::ssize(blocks); end > 0; end -= size)
        groups.push_back({blocks[std::max<Index>(0, end - size)].begin, blocks[end - 1].end});
    std::reverse(groups.begin(), groups.end());
    return groups;
}

Distribution lu_distribution(Shape shape, Index width, const ProcessGrid& grid) {
    const auto cyclic = [&](Index extent, int processes) {
        return deal_blocks(ceil_div(extent, width), std::vector(processes, 1.0));
    };
    return {Axis(shape.rows, width, Axis::all_blocks, cyclic(shape.rows, grid.rows())),
            Axis(shape.cols, width, 1, cyclic(shape.cols, grid.cols())), grid};
}

template <class T>
std::shared_ptr<const PivotRecord> factor_lu(Graph& graph, const TiledMatrix<T>& a,
                                             Precision updates) {
    return Elimination<T>(graph, a, nullptr, updates).submit();
}

template <class T>
std::shared_ptr<const PivotRecord> eliminate(Graph& graph, const TiledMatrix<T>& a,
                                             const TiledMatrix<T>& b) {
    return Elimination<T>(graph, a, &b, Precision::fp32).submit();
}

#define INSTANTIATE(T)                                                                   \
    template std::vector<Range> lu_groups(const Graph&, const TiledMatrix<T>&);          \
    template std::shared_ptr<const PivotRecord> factor_lu(Graph&, const TiledMatrix<T>&, \
                                                          Precision);                    \
    template std::shared_ptr<const PivotRecord> eliminate(Graph&, const TiledMatrix<T>&, \
                                                          const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
