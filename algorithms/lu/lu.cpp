#include "algorithms/lu/lu.hpp"

#include "algorithms/common/out_of_core.hpp"
#include "algorithms/common/priorities.hpp"
#include "algorithms/lu/column_update.hpp"
#include "algorithms/lu/lu_plan.hpp"

namespace inlay {
namespace {

template <class T>
class Elimination {
public:
    /// With `b`, its columns are eliminated too and L is dropped. Without, L is kept.
    Elimination(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>* b, Updates updates,
                std::span<Index> pivots, Pivoting pivoting = Pivoting::partial)
        : graph_(graph),
          a_(a),
          b_(b),
          updates_(updates),
          pivoting_(pivoting),
          callers_pivots_(pivots) {}

    HostValue<RowPivots> submit() {
        if (order_ == 0 || !a_.takes_part()) return found_;
        const RoomForPanels room = limit_workspace();
        const PanelPriorities priorities(ceil_div(order_, width_), room.panels, graph_.has_gpus(),
                                         graph_.core_count(), a_.grid().cols());
        for (const Range group : memory_.groups()) {
            apply_stored_panels(group);
            factor_columns(group, priorities);
        }
        if (b_ == nullptr) swap_stored_panels();
        return found_;
    }

private:
    /// Right-looking LU of a group of columns, which is all of them if the matrix fits. The next
    /// panel is submitted as soon as its own columns are, so that its messages come before those of
    /// the rest of the update.
    void factor_columns(Range group, const PanelPriorities& priorities) {
        const Index end = std::min(group.end, order_);
        std::optional<Panel<T>> next;
        for (Index first = group.begin; first < end; first += width_) {
            const Index k = first / width_;
            const Range cols{first, std::min(first + width_, order_)};
            const Range ahead{cols.end, std::min(round_up(cols.end + 1, width_), group.end)};
            const TiledMatrix<T> rows = a_.below(first);
            const Panel<T> panel = next ? *next : factor_at(first, group, priorities);

            const auto urgent = graph_.with_priority(priorities.of(k, k));
            ColumnUpdate<T> update(graph_, panel, updates_, pivoting_, found_, first);
            update.eliminate(rows.col_range(ahead), [&](Index) { return priorities.of(k, k + 1); });
            if (cols.end < end) next = factor_at(cols.end, group, priorities);
            const bool gives_way =
                cols.end < end && next->place.local_shape().entries() > 0 &&
                exchanges_crowd_the_link(graph_.network(), a_.grid().rows(), rows.rows());
            const auto bulk = graph_.behind_last_message(gives_way);
            update.eliminate(rows.col_range({ahead.end, group.end}),
                             [&](Index col) { return priorities.of(k, k + 2 + col / width_); });

            const auto of_rest = graph_.with_priority(priorities.of_rest(k));
            const bool needs_lower = b_ == nullptr || group.end < a_.cols();
            store(graph_, panel, needs_lower ? rows.rows() : cols.size());
            if (b_ != nullptr) {
                update.eliminate(b_->below(first), [&](Index) { return priorities.of_rest(k); });
            } else if (memory_.fits() && pivoting_ == Pivoting::partial) {
                update.swap_rows(rows.col_range({0, first}));
            }
            memory_.put_away(group, {cols, panel.pivots});
        }
    }

    Panel<T> factor_at(Index first, Range group, const PanelPriorities& priorities) {
        const Index k = first / width_;
        const Range cols{first, std::min(first + width_, order_)};
        const auto urgent = graph_.with_priority(priorities.of(k, k));
        Panel<T> panel =
            factor_panel(graph_, a_.below(first).col_range(cols), math_beside(updates_),
                         pivoting_ == Pivoting::partial, tallest_gathered_,
                         readers({first, group.end}, b_), in_place_);
        Tile<int> table = panel.pivots;
        // No task could follow the panel on its stream, if the host were to read its own table.
        if (graph_.has_gpus() && a_.grid().ranks().size() == 1 && cols.end < order_) {
            const auto unhurried = graph_.with_priority(priorities.of_rest(k));
            table = pack(graph_, table, Route::all_of(table.shape()));
        }
        take_pivots(graph_, table, found_, {first, a_.rows()}, callers_pivots_);
        return panel;
    }

    /// The process columns that have these columns, and any of B, in the order in which they come.
    [[nodiscard]] std::vector<int> readers(Range cols, const TiledMatrix<T>* b) const {
        std::vector<Strip> strips = a_.col_range(cols).col_strips();
        if (b != nullptr) std::ranges::move(b->col_strips(), std::back_inserter(strips));
        return processes_of(strips);
    }

    RoomForPanels limit_workspace() {
        const Shape local = a_.col_range(memory_.groups().back()).local_shape();
        const double entries =
            lu_workspace_entries(std::min(width_, order_), local, a_.grid().size(),
                                 tallest_gathered_, graph_.network().piece_bytes() / sizeof(T));
        const double half_copies = updates_ == Updates::fp16 ? entries : 0;
        const double kept_pivots =
            memory_.fits() ? 0 : codelets::Pivots<int>::columns * sizeof(int) * order_;
        return {
            graph_.with_workspace(std::size_t((entries + half_copies) * sizeof(T) + kept_pivots)),
            entries / double(std::max<Index>(1, local.rows) * width_)};
    }

    // The rest is for a matrix that does not fit the GPUs.

    using Stored = OutOfCore<T>::Stored;

    [[nodiscard]] TiledMatrix<T> place_of(const Stored& earlier) const {
        return a_.below(earlier.cols.begin).col_range(earlier.cols);
    }
    [[nodiscard]] ColumnUpdate<T> update_by(Panel<T> panel, const Stored& earlier) const {
        return {graph_, std::move(panel), updates_, pivoting_, found_, earlier.cols.begin};
    }

    void apply_stored_panels(Range group) {
        const std::vector<int> process_columns = readers(group, nullptr);
        memory_.pass_stored(
            [&](const Stored& earlier) {
                return stored_panel(graph_, place_of(earlier), earlier.table, process_columns);
            },
            [&](Panel<T> panel, const Stored& earlier) {
                update_by(std::move(panel), earlier)
                    .eliminate(a_.below(earlier.cols.begin).col_range(group),
                               [](Index) { return std::nullopt; });
            });
    }

    /// Later groups need each panel as it was factored, so the swaps in L wait until the end. The
    /// last columns are still on the GPU, and go first.
    void swap_stored_panels() {
        const std::vector<Stored>& panels = memory_.stored();
        for (std::size_t j = panels.size(); j-- > 0;) {
            for (std::size_t k = j + 1; k < panels.size(); ++k) {
                update_by({place_of(panels[k]), panels[k].table}, panels[k])
                    .swap_rows(a_.below(panels[k].cols.begin).col_range(panels[j].cols));
            }
            memory_.evict(panels[j].cols);
        }
    }

    Graph& graph_;
    const TiledMatrix<T>& a_;
    const TiledMatrix<T>* b_;
    Updates updates_;
    Pivoting pivoting_;
    Index order_ = std::min(a_.rows(), a_.cols());
    Index width_ = a_.block_width();
    // On several ranks, the layout could differ from one to the next.
    bool in_place_ = graph_.ranks().size() == 1 &&
                     is_factored_in_place(a_.shape(), width_, a_.layout()) &&
                     a_.col_range({0, order_}).is_one_tile();
    Index tallest_gathered_ = tallest_gathered_panel(
        pivoting_ == Pivoting::none ? PanelMethod::spread : graph_.panel_method(), graph_.network(),
        a_.shape(), width_, a_.grid().size(), sizeof(T));
    OutOfCore<T> memory_{graph_, a_};
    std::span<Index> callers_pivots_;
    HostValue<RowPivots> found_{pivots_to_come(graph_, order_, a_.rows())};
};

}  // namespace

Distribution lu_distribution(Shape shape, Index width, const ProcessGrid& grid) {
    const auto cyclic = [&](Index extent, int processes) {
        return deal_blocks(ceil_div(extent, width), std::vector(processes, 1.0));
    };
    return {Axis(shape.rows, width, Axis::all_blocks, cyclic(shape.rows, grid.rows())),
            Axis(shape.cols, width, 1, cyclic(shape.cols, grid.cols())), grid};
}

template <class T>
HostValue<RowPivots> factor_lu(Graph& graph, const TiledMatrix<T>& a, Updates updates,
                               std::span<Index> pivots, Pivoting pivoting) {
    return Elimination<T>(graph, a, nullptr, updates, pivots, pivoting).submit();
}

template <class T>
HostValue<RowPivots> eliminate(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& b) {
    return Elimination<T>(graph, a, &b, Updates::exact, {}).submit();
}

#define INSTANTIATE(T)                            \
    template decltype(factor_lu<T>) factor_lu<T>; \
    template decltype(eliminate<T>) eliminate<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
