#pragma once

#include "algorithms/common/priorities.hpp"
#include "algorithms/common/trailing_update.hpp"
#include "algorithms/common/tuning.hpp"
#include "algorithms/lu/lu_plan.hpp"
#include "algorithms/lu/panel.hpp"
#include "algorithms/lu/row_exchange.hpp"
#include "algorithms/lu/row_pivots.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/lu/solve_by_inverse.hpp"
#include "codelets/lu/swap_rows.hpp"

namespace inlay {

/// What a factored panel does to other columns. Matrices given to it start at the panel's top row,
/// which is row `first` of the whole matrix.
template <class T>
class ColumnUpdate {
public:
    ColumnUpdate(Graph& graph, Panel<T> panel, Updates updates, Pivoting pivoting,
                 const HostValue<RowPivots>& found, Index first)
        : graph_(graph),
          panel_(std::move(panel)),
          updates_(updates),
          pivoting_(pivoting),
          found_(found),
          first_(first) {
        constexpr float scale_of_lower = 0x1p14;  // its entries are at most 1
        for (std::size_t i = 0; i < panel_.factors.size(); ++i)
            lower_.emplace_back(panel_.factors[i].below(top_of(i)), scale_of_lower);
    }

    /// It needs only the panel's pivots.
    void swap_rows(const TiledMatrix<T>& a) {
        if (one_strip()) {
            for (const Strip& col : a.local_col_strips()) {
                graph_.submit(codelets::SwapRows<T>{}, read(panel_.pivots),
                              readwrite(a.tile(row_strips_.front(), col)));
            }
        } else if (const std::vector<Strips> groups = groups_in(a); !groups.empty()) {
            const RowExchange exchange(row_strips_, await_swaps());
            for (const Strips& cols : groups) exchange.apply(graph_, a, cols);
        }
    }

    /// Swaps the rows, solves for U's, and subtracts L U from those below.
    void eliminate(const TiledMatrix<T>& a, const PriorityAt& priority_at) {
        if (!one_strip()) return eliminate_across_strips(a, priority_at);
        for (const Strip& col : a.local_col_strips()) {
            const auto of_column = graph_.with_priority(priority_at(col.indices.hull().begin));
            const Tile<T> tile = a.tile(row_strips_.front(), col);
            const bool is_small = tile.rows() <= tuning::widest_substituted ||
                                  tile.cols() <= codelets::Trsm<T>::few_columns;
            if (graph_.has_gpus() && tile.rows() <= width_ && is_small && inverse_.empty()) {
                graph_.submit(codelets::SwapRows<T>{}, read(panel_.pivots), readwrite(tile));
                graph_.submit(codelets::Trsm<T>{Triangle::lower, Diagonal::unit},
                              read(panel_.triangles.front()), readwrite(tile));
                continue;
            }
            graph_.submit(codelets::SwapAndSolve<T>{math_beside(updates_)}, read(panel_.pivots),
                          read(panel_.triangles.front()), read(inverse()), readwrite(tile));
            subtract(tile.top(width_), a, col);
        }
    }

private:
    [[nodiscard]] bool one_strip() const { return row_strips_.size() == 1; }
    /// How many of a row strip's rows are U's.
    [[nodiscard]] Index top_of(std::size_t strip) const { return strip == 0 ? width_ : 0; }
    [[nodiscard]] std::vector<Strips> groups_in(const TiledMatrix<T>& a) const {
        return message_groups(a.local_col_strips(), width_ * sizeof(T), graph_.network());
    }

    void subtract(const Tile<T>& rows_of_u, const TiledMatrix<T>& a, const Strip& col) {
        constexpr float scale_of_upper = 0x1p10;  // its entries may grow to 64
        UpdateOperand<T> upper(rows_of_u, scale_of_upper);
        for (std::size_t i = 0; i < row_strips_.size(); ++i) {
            subtract_product(graph_, updates_, lower_[i], upper,
                             a.tile(row_strips_[i], col).below(top_of(i)));
        }
    }

    void eliminate_across_strips(const TiledMatrix<T>& a, const PriorityAt& priority_at) {
        const std::vector<Strips> groups = groups_in(a);
        if (groups.empty()) return;
        if (!lifting_) lifting_.emplace(row_strips_, await_swaps(), width_);
        const std::vector<int> ranks = owners_along(a.transposed(), groups[0][0], row_strips_);
        for (const Strips& cols : groups) {
            const Tile<T> upper =
                solve_for_upper(a, cols, ranks, priority_at(cols.front().indices.hull().begin));
            for (Range next; const Strip& col : cols) {
                next = {next.end, next.end + col.indices.size()};
                const Tile<T> part = upper.sub({0, width_}, next);
                const auto of_column = graph_.with_priority(priority_at(col.indices.hull().begin));
                graph_.submit(codelets::Copy<T>::all_of(part.shape()), read(part),
                              write(a.tile(row_strips_.front(), col).top(width_)));
                subtract(part, a, col);
            }
        }
    }

    /// Exchanges a group's rows, and gives U's to all `ranks`, which are those of its process
    /// column. Unless all solve for them, the strips take turns to. A rank thus sends and receives
    /// U about once, however many process rows there are.
    Tile<T> solve_for_upper(const TiledMatrix<T>& a, const Strips& cols,
                            const std::vector<int>& ranks, std::optional<Priority> priority) {
        const bool all_solve = ranks.size() == row_strips_.size() &&
                               all_rows_solve(graph_.network(), int(ranks.size()), width_,
                                              priority && priority->urgent);
        if (all_solve && priority) priority->cores = 1;  // a crew might divide the work otherwise
        const auto awaited = graph_.with_priority(awaited_elsewhere(priority));
        const std::size_t solver =
            all_solve ? nearest_copy(graph_, ranks) : turn_++ % row_strips_.size();
        const Tile<T> upper = lifting_->apply_lifting(
            graph_, a, cols,
            all_solve ? ranks : std::vector{a.owner(row_strips_[solver], cols.front())});
        const auto alike = graph_.with_placement(
            all_solve && graph_.has_gpus() ? Placement::on_gpus() : graph_.placement());
        graph_.submit(codelets::Trsm<T>{Triangle::lower, Diagonal::unit, math_beside(updates_)},
                      read(panel_.triangles[solver]), readwrite(upper));
        return all_solve ? upper : share(graph_, upper, ranks);
    }

    const Tile<T>& inverse() {
        if (inverse_.empty()) {
            const Tile<T>& triangle = panel_.triangles.front();
            inverse_ =
                graph_.temporary<T>(triangle.rank, {width_, width_ + 1}, Layout::column_major);
            graph_.submit(codelets::InvertUnitLower<T>{math_beside(updates_)}, read(triangle),
                          write(inverse_));
        }
        return inverse_;
    }

    /// Which rows cross between strips depends on the pivots, so submission waits for them here.
    /// The workers still have the last step's updates.
    [[nodiscard]] std::vector<RowExchange::Swap> await_swaps() const {
        if (pivoting_ == Pivoting::none) return {};
        const std::vector<Index>& rows = found_.wait_for_first(graph_, asked_).rows;
        std::vector<RowExchange::Swap> swaps(width_);
        for (Index t = 0; t < width_; ++t) swaps[t] = {t, rows[first_ + t] - first_};
        return swaps;
    }

    Graph& graph_;
    Panel<T> panel_;
    Updates updates_;
    Pivoting pivoting_;
    const HostValue<RowPivots>& found_;
    Index first_;
    Index asked_ = found_.asked();  // not for the next panel's pivots
    Index width_ = panel_.place.cols();
    Strips row_strips_ = panel_.place.row_strips();
    std::vector<UpdateOperand<T>> lower_;  // L below the triangle, for each row strip
    Tile<T> inverse_;
    std::optional<RowExchange> lifting_;
    std::size_t turn_ = 0;
};

}  // namespace inlay
