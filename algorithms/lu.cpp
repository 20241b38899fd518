#include "algorithms/lu.hpp"

#include <optional>

#include "algorithms/lu_tuning.hpp"
#include "algorithms/row_exchange.hpp"
#include "codelets/factor_panel.hpp"
#include "codelets/gemm.hpp"
#include "codelets/solve_by_inverse.hpp"
#include "codelets/swap_rows.hpp"
#include "codelets/trsm.hpp"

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

/// One step: a factored panel, and what it does to other columns. Matrices given to it start at
/// the panel's top row.
template <class T>
class Step {
public:
    /// Gathers the panel on one rank and factors it there, which keeps true partial pivoting with
    /// no message per column.
    Step(Graph& graph, const TiledMatrix<T>& panel)
        : graph_(graph), panel_(panel), width_(panel.cols()), row_strips_(panel.row_strips()) {
        const int root = panel.owner_of(0, 0);
        const Tile<T> corner = panel.tile(row_strips_.front(), panel.col_strips().front());
        const int gpu = corner.buffer ? corner.buffer->preferred_gpu() : no_gpu;
        factors_ = graph.temporary<T>(root, panel.shape(), Layout::column_major, gpu);
        pivots_ = graph.temporary<int>(root, {width_, PanelPivots::columns}, Layout::column_major);
        collect_into(graph, panel, panel.all_rows(), panel.all_cols(), factors_);
        graph.submit(codelets::FactorPanel<T>{}, readwrite(factors_), write(pivots_));
    }

    /// Sends the pivots to every rank, and each strip of L to those of its process row that stand
    /// in
    /// `columns`, of which the panel's own is the first.
    void distribute(const std::shared_ptr<PivotRecord>& record, Index first,
                    const std::vector<int>& columns) {
        const ProcessGrid& grid = panel_.grid();
        pivots_ = share(graph_, pivots_, grid.ranks());
        recorded_ =
            graph_.on_host(read(pivots_), [record, first, height = panel_.rows()](auto table) {
                record->note(first, table, height);
            });
        record->expect(recorded_);
        pivot_rows_ = record->rows().data() + first;
        first_ = first;

        for (const Strip& row : row_strips_) {
            std::vector<int> process_row;
            process_row.reserve(columns.size());
            for (const int col : columns) process_row.push_back(grid.rank_at(row.process, col));
            const Route route{match(panel_.all_rows(), row.indices), {{0, 0, width_}}};
            const Tile<T> piece = one_strip() ? factors_ : pack(graph_, factors_, route);
            const int owner = panel_.owner(row, panel_.col_strips().front());
            lower_.push_back(share(graph_, send_to(graph_, piece, owner), process_row));
        }
    }

    /// Writes the top `rows` rows of the factors back into the matrix.
    void store(Index rows) {
        for (std::size_t i = 0; i < row_strips_.size(); ++i) {
            const Tile<T> tile = panel_.tile(row_strips_[i], panel_.col_strips().front());
            const Tile<T> kept = tile.top(row_strips_[i].indices.count_below(rows));
            if (tile.rank != graph_.rank()) continue;
            graph_.submit(codelets::Copy<T>::all_of(kept.shape()), read(lower_[i].top(kept.rows())),
                          write(kept));
        }
    }

    void swap_rows(const TiledMatrix<T>& a, const Strip& col) {
        if (!one_strip()) return exchange().apply(graph_, a, col);
        graph_.submit(codelets::SwapRows<T>{}, read(pivots_),
                      readwrite(a.tile(row_strips_.front(), col)));
    }

    void update(const TiledMatrix<T>& a, const Strip& col) {
        const Tile<T> upper = solve_for_upper(a, col);
        for (std::size_t i = 0; i < row_strips_.size(); ++i) {
            const Index top = i == 0 ? width_ : 0;
            const Tile<T> tile = a.tile(row_strips_[i], col).below(top);
            if (tile.rank != graph_.rank()) continue;
            graph_.submit(codelets::Gemm<T>{{T(-1), T(1)}}, read(lower_[i].below(top)), read(upper),
                          readwrite(tile));
        }
    }

private:
    [[nodiscard]] bool one_strip() const { return row_strips_.size() == 1; }

    /// Swaps, turns the column's top rows into U's, and sends those down the process column.
    Tile<T> solve_for_upper(const TiledMatrix<T>& a, const Strip& col) {
        const Tile<T> tile = a.tile(row_strips_.front(), col);
        const Tile<T> triangle = lower_.front().top(width_);
        if (one_strip()) {
            graph_.submit(codelets::SwapAndSolve<T>{}, read(pivots_), read(triangle),
                          read(inverse()), readwrite(tile));
            return tile.top(width_);
        }
        swap_rows(a, col);
        graph_.submit(codelets::Trsm<T>{Triangle::lower, Diagonal::unit}, read(triangle),
                      readwrite(tile.top(width_)));
        return share(graph_, tile.top(width_), owners_along(a.transposed(), col, row_strips_));
    }

    const Tile<T>& inverse() {
        if (inverse_.empty()) {
            inverse_ =
                graph_.temporary<T>(graph_.rank(), {width_, width_ + 1}, Layout::column_major);
            graph_.submit(codelets::InvertUnitLower<T>{}, read(lower_.front().top(width_)),
                          write(inverse_));
        }
        return inverse_;
    }

    /// Which rows cross between strips depends on the pivots, so submission waits for them here.
    /// The workers still have the last step's updates.
    const RowExchange& exchange() {
        if (!exchange_) {
            recorded_.wait();
            std::vector<RowExchange::Swap> swaps(width_);
            for (Index t = 0; t < width_; ++t) swaps[t] = {t, pivot_rows_[t] - first_};
            exchange_.emplace(row_strips_, swaps);
        }
        return *exchange_;
    }

    Graph& graph_;
    TiledMatrix<T> panel_;
    Index width_;
    std::vector<Strip> row_strips_;
    Tile<T> factors_;
    Tile<int> pivots_;
    std::vector<Tile<T>> lower_;  // for each row strip
    Tile<T> inverse_;
    std::shared_future<void> recorded_;
    const Index* pivot_rows_ = nullptr;
    Index first_ = 0;
    std::optional<RowExchange> exchange_;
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

/// With `carried`, those columns are updated too and L is dropped. Without, L is kept and swapped.
template <class T>
std::shared_ptr<const PivotRecord> factor(Graph& graph, const TiledMatrix<T>& a,
                                          const TiledMatrix<T>* carried) {
    const Index order = std::min(a.rows(), a.cols());
    auto record = std::make_shared<PivotRecord>(order);
    if (order == 0 || !a.grid().contains(graph.rank())) return record;

    const ProcessGrid::Place me = a.grid().place_of(graph.rank());
    const std::vector<Range> panels = a.col_range({0, order}).col_blocks();
    const Index width = a.store()->distribution().cols.block();
    const Distribution& spread = a.store()->distribution();
    const Shape local{spread.rows.extent_of(me.row), spread.cols.extent_of(me.col)};
    const auto window = std::size_t(
        lu_window_entries(a.rows(), width, local, spread.rows.strips().size() > 1) * sizeof(T));
    graph.set_window(window);
    const Priorities priorities(
        std::ssize(panels),
        double(window) / (double(std::max<Index>(1, local.rows) * width) * sizeof(T)),
        graph.has_gpus());
    const auto for_my_columns = [&](const TiledMatrix<T>& part, auto work) {
        for (const Strip& col : part.col_strips()) {
            if (col.process == me.col) work(part, col);
        }
    };

    for (Index k = 0; k < std::ssize(panels); ++k) {
        const auto [first, next] = panels[k];
        const TiledMatrix<T> active = a.below(first);
        graph.set_priority(priorities.of(k, k));
        Step<T> step(graph, active.col_range(panels[k]));
        step.distribute(record, first,
                        columns_with_work(active.col_range({first, a.cols()}), carried));

        for_my_columns(active.col_range({next, a.cols()}), [&](const auto& part, const Strip& col) {
            graph.set_priority(priorities.of(k, k + 1 + col.indices.hull().begin / width));
            step.update(part, col);
        });
        graph.set_priority(Priority{priorities.of(k, std::ssize(panels)).level});
        step.store(carried != nullptr ? next - first : active.rows());
        if (carried != nullptr) {
            for_my_columns(carried->below(first),
                           [&](const auto& part, const Strip& col) { step.update(part, col); });
        } else {
            for_my_columns(active.col_range({0, first}),
                           [&](const auto& part, const Strip& col) { step.swap_rows(part, col); });
        }
    }
    graph.set_priority(std::nullopt);
    return record;
}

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

template <class T>
std::shared_ptr<const PivotRecord> factor_lu(Graph& graph, const TiledMatrix<T>& a) {
    return factor<T>(graph, a, nullptr);
}

template <class T>
std::shared_ptr<const PivotRecord> eliminate(Graph& graph, const TiledMatrix<T>& a,
                                             const TiledMatrix<T>& b) {
    return factor(graph, a, &b);
}

#define INSTANTIATE(T)                                                                    \
    template std::shared_ptr<const PivotRecord> factor_lu(Graph&, const TiledMatrix<T>&); \
    template std::shared_ptr<const PivotRecord> eliminate(Graph&, const TiledMatrix<T>&,  \
                                                          const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
