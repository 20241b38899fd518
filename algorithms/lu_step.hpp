#pragma once

#include <optional>

#include "algorithms/lu.hpp"
#include "algorithms/row_exchange.hpp"
#include "codelets/convert.hpp"
#include "codelets/factor_panel.hpp"
#include "codelets/gemm.hpp"
#include "codelets/solve_by_inverse.hpp"
#include "codelets/swap_rows.hpp"
#include "codelets/trsm.hpp"

namespace inlay {

/// One step: a factored panel, and what it does to other columns. Matrices given to it start at
/// the panel's top row.
template <class T>
class LuStep {
public:
    /// Gathers the panel on one rank and factors it there, which keeps true partial pivoting with
    /// no message per column.
    LuStep(Graph& graph, const TiledMatrix<T>& panel, Precision updates)
        : graph_(graph), panel_(panel), updates_(updates) {
        const int root = panel.owner_of(0, 0);
        const Tile<T> corner = panel.tile(row_strips_.front(), panel.col_strips().front());
        const int gpu = corner.buffer ? corner.buffer->preferred_gpu() : no_gpu;
        factors_ = graph.temporary<T>(root, panel.shape(), Layout::column_major, gpu);
        pivots_ = graph.temporary<int>(root, {width_, codelets::Pivots<int>::columns},
                                       Layout::column_major, gpu);
        collect_into(graph, panel, panel.all_rows(), panel.all_cols(), factors_);
        graph.submit(codelets::FactorPanel<T>{math()}, readwrite(factors_), write(pivots_));
    }

    /// An earlier step again, from its pivots and the one tile that holds its stored panel.
    LuStep(Graph& graph, const TiledMatrix<T>& panel, Precision updates, Tile<int> pivots)
        : graph_(graph),
          panel_(panel),
          updates_(updates),
          pivots_(std::move(pivots)),
          lower_{panel.tile(row_strips_.front(), panel.col_strips().front())} {}

    [[nodiscard]] const Tile<int>& pivots() const { return pivots_; }

    /// Sends the pivots to every rank, and each strip of L to those of its process row that stand
    /// in `columns`, of which the panel's own is the first.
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
        Tile<Half> half_upper;
        for (std::size_t i = 0; i < row_strips_.size(); ++i) {
            const Index top = i == 0 ? width_ : 0;
            const Tile<T> tile = a.tile(row_strips_[i], col).below(top);
            if (tile.rank != graph_.rank() || tile.empty()) continue;
            if constexpr (std::is_same_v<T, float>) {
                if (updates_ == Precision::fp16) {
                    graph_.submit(codelets::Gemm<Half, T>{{-1 / (lower_scale * upper_scale), 1}},
                                  read(as_half(half_lower_[i], lower_[i].below(top), lower_scale)),
                                  read(as_half(half_upper, upper, upper_scale)), readwrite(tile));
                    continue;
                }
            }
            graph_.submit(codelets::Gemm<T>{{T(-1), T(1), false, false, math()}},
                          read(lower_[i].below(top)), read(upper), readwrite(tile));
        }
    }

private:
    // They lift small entries out of FP16's subnormals. L's are at most 1, and U's may grow to 64
    // before they overflow.
    static constexpr float lower_scale = 0x1p14;
    static constexpr float upper_scale = 0x1p10;

    /// TF32 has FP16's digits, so beside FP16 updates it costs no accuracy.
    [[nodiscard]] Math math() const {
        return updates_ == Precision::fp32 ? Math::exact : Math::tf32;
    }

    const Tile<Half>& as_half(Tile<Half>& copy, const Tile<float>& tile, float scale) {
        if (copy.empty()) {
            copy = graph_.temporary<Half>(tile.rank, tile.shape(), tile.layout());
            graph_.submit(codelets::Convert<float, Half>{scale}, read(tile), write(copy));
        }
        return copy;
    }

    [[nodiscard]] bool one_strip() const { return row_strips_.size() == 1; }

    /// Swaps, turns the column's top rows into U's, and sends those down the process column.
    Tile<T> solve_for_upper(const TiledMatrix<T>& a, const Strip& col) {
        const Tile<T> tile = a.tile(row_strips_.front(), col);
        const Tile<T> triangle = lower_.front().top(width_);
        if (one_strip()) {
            graph_.submit(codelets::SwapAndSolve<T>{math()}, read(pivots_), read(triangle),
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
    Precision updates_;
    Index width_ = panel_.cols();
    std::vector<Strip> row_strips_ = panel_.row_strips();
    Tile<T> factors_;
    Tile<int> pivots_;
    std::vector<Tile<T>> lower_;  // for each row strip
    std::vector<Tile<Half>> half_lower_{row_strips_.size()};
    Tile<T> inverse_;
    std::shared_future<void> recorded_;
    const Index* pivot_rows_ = nullptr;
    Index first_ = 0;
    std::optional<RowExchange> exchange_;
};

}  // namespace inlay
