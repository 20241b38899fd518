#pragma once

#include <optional>

#include "algorithms/common/trailing_update.hpp"
#include "algorithms/lu/panel.hpp"
#include "algorithms/lu/pivot_record.hpp"
#include "algorithms/lu/row_exchange.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/lu/solve_by_inverse.hpp"
#include "codelets/lu/swap_rows.hpp"

namespace inlay {

/// What a factored panel does to other columns. Matrices given to it start at the panel's top row,
/// which is row `first` of the record.
template <class T>
class ColumnUpdate {
public:
    ColumnUpdate(Graph& graph, Panel<T> panel, Precision updates, const PivotRecord& record,
                 Index first)
        : graph_(graph),
          panel_(std::move(panel)),
          updates_(updates),
          record_(record),
          first_(first) {
        constexpr float scale_of_lower = 0x1p14;  // its entries are at most 1
        for (std::size_t i = 0; i < row_strips_.size(); ++i)
            lower_.emplace_back(panel_.factors[i].below(top_of(i)), scale_of_lower);
    }

    void swap_rows(const TiledMatrix<T>& a, const Strip& col) {
        if (!one_strip()) return exchange().apply(graph_, a, col);
        graph_.submit(codelets::SwapRows<T>{}, read(panel_.pivots),
                      readwrite(a.tile(row_strips_.front(), col)));
    }

    /// Swaps the rows, solves for U's, and subtracts L U from those below.
    void eliminate(const TiledMatrix<T>& a, const Strip& col) {
        constexpr float scale_of_upper = 0x1p10;  // its entries may grow to 64
        UpdateOperand<T> upper(swap_and_solve(a, col), scale_of_upper);
        for (std::size_t i = 0; i < row_strips_.size(); ++i) {
            subtract_product(graph_, updates_, lower_[i], upper,
                             a.tile(row_strips_[i], col).below(top_of(i)));
        }
    }

private:
    [[nodiscard]] bool one_strip() const { return row_strips_.size() == 1; }
    /// How many of a row strip's rows are U's.
    [[nodiscard]] Index top_of(std::size_t strip) const { return strip == 0 ? width_ : 0; }
    [[nodiscard]] Tile<T> triangle() const { return panel_.factors.front().top(width_); }

    /// Returns U's rows, on each rank of the process column.
    Tile<T> swap_and_solve(const TiledMatrix<T>& a, const Strip& col) {
        const Tile<T> tile = a.tile(row_strips_.front(), col);
        if (one_strip()) {
            graph_.submit(codelets::SwapAndSolve<T>{math_beside(updates_)}, read(panel_.pivots),
                          read(triangle()), read(inverse()), readwrite(tile));
            return tile.top(width_);
        }
        swap_rows(a, col);
        graph_.submit(codelets::Trsm<T>{Triangle::lower, Diagonal::unit}, read(triangle()),
                      readwrite(tile.top(width_)));
        return share(graph_, tile.top(width_), owners_along(a.transposed(), col, row_strips_));
    }

    const Tile<T>& inverse() {
        if (inverse_.empty()) {
            inverse_ =
                graph_.temporary<T>(triangle().rank, {width_, width_ + 1}, Layout::column_major);
            graph_.submit(codelets::InvertUnitLower<T>{}, read(triangle()), write(inverse_));
        }
        return inverse_;
    }

    /// Which rows cross between strips depends on the pivots, so submission waits for them here.
    /// The workers still have the last step's updates.
    const RowExchange& exchange() {
        if (!exchange_) {
            record_.wait_for_panel(graph_, first_);
            std::vector<RowExchange::Swap> swaps(width_);
            for (Index t = 0; t < width_; ++t) swaps[t] = {t, record_.rows()[first_ + t] - first_};
            exchange_.emplace(row_strips_, swaps);
        }
        return *exchange_;
    }

    Graph& graph_;
    Panel<T> panel_;
    Precision updates_;
    const PivotRecord& record_;
    Index first_;
    Index width_ = panel_.place.cols();
    std::vector<Strip> row_strips_ = panel_.place.row_strips();
    std::vector<UpdateOperand<T>> lower_;  // L below the triangle, for each row strip
    Tile<T> inverse_;
    std::optional<RowExchange> exchange_;
};

}  // namespace inlay
