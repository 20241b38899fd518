#include "algorithms/cholesky/cholesky.hpp"

#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/out_of_core.hpp"
#include "algorithms/common/priorities.hpp"
#include "algorithms/common/trailing_update.hpp"

namespace inlay {
namespace {

template <class T>
std::vector<Range> panels_along_diagonal(const TiledMatrix<T>& a, PanelWidth width) {
    constexpr Index widest = 4096;
    if (!width) return diagonal_blocks(a, widest);
    std::vector<Range> panels;
    for (Index first = 0; first < a.cols(); first = panels.back().end) {
        const Index end = std::min({a.cols(), first + widest, round_up(first + 1, *width)});
        panels.push_back({first, end});
    }
    return panels;
}

template <class T>
class CholeskyFactoring {
public:
    CholeskyFactoring(Graph& graph, const TiledMatrix<T>& a, Updates updates, PanelWidth width)
        : graph_(graph), a_(a), updates_(updates), blocks_(panels_along_diagonal(a, width)) {}

    HostDiagonal<T> submit() {
        if (a_.empty()) return diagonal_;
        if (blocks_.size() == 1 && a_.is_one_tile()) {  // nothing could run beside a copy's task
            graph_.submit(codelets::FactorCholesky<T>{}, readwrite(a_.only_tile()));
            take_diagonal(graph_, a_, diagonal_);
            return diagonal_;
        }
        for (const Range& block : blocks_) squares_.push_back(as_one_tile(a_.sub(block, block)));
        const RoomForPanels room = make_room_for_panels(graph_, a_, blocks_.front().size());
        const PanelPriorities priorities(std::ssize(blocks_), room.panels, graph_.has_gpus(),
                                         graph_.core_count(), a_.grid().cols());
        for (const OutOfCore<T> memory(graph_, a_, blocks_); const Range cols : memory.groups()) {
            const Range group{blocks_before(cols.begin), blocks_before(cols.end)};
            for (Index k = 0; k < group.begin; ++k) apply_earlier_panel(k, group, priorities);
            factor_columns(group, priorities);
        }
        return diagonal_;
    }

private:
    /// This rank's copies of a panel's rows, by row strip.
    using SharedPanel = std::map<Index, UpdateOperand<T>>;

    [[nodiscard]] Index blocks_before(Index col) const {
        return std::ranges::lower_bound(blocks_, col, {}, &Range::begin) - blocks_.begin();
    }

    /// Right-looking Cholesky of a group of block columns, which is all of them if the matrix fits.
    void factor_columns(Range group, const PanelPriorities& priorities) {
        const auto first = graph_.with_priority(priorities.of(group.begin, group.begin));
        TiledMatrix<T> next = factored_copy(square(group.begin));
        for (Index k = group.begin; k < group.end; ++k) {
            const TiledMatrix<T> triangle = next;
            const auto urgent = graph_.with_priority(priorities.of(k, k));
            // X L^H = A is conj(L) X^T = A^T.
            solve_with_block(graph_, Triangle::lower, triangle.conjugate(), below(k).transposed());
            SharedPanel panel = share_panel(k, {k + 1, group.end});
            for (Index j = k + 1; j < group.end; ++j) {
                const Priority priority = priorities.of(k, j);
                const auto of_square = graph_.with_priority(priority);
                const Tile<T> beside = update_square(j, panel);
                // The next square is factored while the rows below it are updated.
                if (j == k + 1) next = factored_copy(square(j));
                const auto of_bulk =
                    graph_.with_priority({{priority.level, false, priority.cores}});
                update_below(j, panel, beside);
            }
            const auto of_rest = graph_.with_priority(priorities.of_rest(k));
            Triangles<T>::copy(graph_, Triangle::lower, triangle, a_.sub(blocks_[k], blocks_[k]));
            take_diagonal(graph_, triangle, diagonal_, blocks_[k].begin);
        }
    }

    /// The panel goes to the other ranks while they still apply the one before it.
    void apply_earlier_panel(Index k, Range group, const PanelPriorities& priorities) {
        SharedPanel panel = [&] {
            const auto urgent = graph_.with_priority(priorities.of(k, k));
            return share_panel(k, group);
        }();
        for (Index j = group.begin; j < group.end; ++j)
            update_below(j, panel, update_square(j, panel));
    }

    /// A square that lies in several tiles is updated in a copy, which lasts until it is factored.
    TiledMatrix<T> as_one_tile(const TiledMatrix<T>& block) {
        if (block.is_one_tile()) return block;
        const auto own = graph_.matrix<T>(one_tile_beside(block, block.shape()), block.layout());
        copy(graph_, block, own);
        return own;
    }

    [[nodiscard]] const TiledMatrix<T>& square(Index j) const { return squares_[j]; }
    [[nodiscard]] TiledMatrix<T> below(Index j) const {
        return a_.below(blocks_[j].end).col_range(blocks_[j]);
    }

    TiledMatrix<T> factored_copy(const TiledMatrix<T>& block) {
        const TiledMatrix<T> own = temporary_beside(graph_, block, block.shape(), block.layout());
        copy(graph_, block, own);
        graph_.submit(codelets::FactorCholesky<T>{}, readwrite(own.only_tile()));
        return own;
    }

    /// Sends panel k along the process rows, to those who have the block columns `targets`.
    SharedPanel share_panel(Index k, Range targets) {
        SharedPanel parts;
        if (targets.empty()) return parts;
        const Index first = blocks_[targets.begin].begin;
        const TiledMatrix<T> panel = a_.below(first).col_range(blocks_[k]);
        const std::vector<Strip> cols =
            a_.col_range({first, blocks_[targets.end - 1].end}).col_strips();
        for (const Strip& row : panel.row_strips()) {
            parts.try_emplace(
                row.number,
                fetch(graph_, panel, row.indices, panel.all_cols(), owners_along(a_, row, cols)),
                half_scale);
        }
        return parts;
    }

    /// The panel's rows beside these columns of square j, on the rank that has their first entry.
    Tile<T> beside_square(Index j, const Strip& col, const SharedPanel& panel) {
        const TiledMatrix<T> rest = a_.below(blocks_[j].begin);
        const std::vector<Strip> strips = rest.row_strips();
        const auto held = [&](const Strip& strip) {
            return held_by(a_.owner(strip, col),
                           panel.at(strip.number).tile().last(strip.indices.size()));
        };
        const Tile<T> first = held(strips.front());
        const Index count = col.indices.size();
        if (match(strips.front().indices, col.indices) == Runs{{0, 0, count}})
            return first.top(count);
        const Tile<T> rows = graph_.temporary<T>(first.rank, {count, first.cols()}, first.layout());
        for (const Strip& strip : strips) {
            move_entries(graph_, held(strip), rows,
                         {match(strip.indices, col.indices), {{0, 0, rows.cols()}}});
        }
        return rows;
    }

    /// Returns the panel's rows beside the square.
    Tile<T> update_square(Index j, const SharedPanel& panel) {
        Strip all = a_.col_range(blocks_[j]).col_strips().front();
        all.indices = square(j).all_cols();
        Tile<T> beside = beside_square(j, all, panel);
        graph_.submit(codelets::Syrk<T>{Triangle::lower, -1, 1, is_complex<T>}, read(beside),
                      readwrite(square(j).only_tile()));
        return beside;
    }

    /// Those rows first go down the process column.
    void update_below(Index j, SharedPanel& panel, const Tile<T>& beside) {
        const TiledMatrix<T> column = below(j);
        const std::vector<Strip> rows = column.row_strips();
        if (rows.empty()) return;
        const std::vector<Strip> cols = column.col_strips();
        for (const Strip& col : cols) {
            const Tile<T> shared =
                share(graph_, cols.size() == 1 ? beside : beside_square(j, col, panel),
                      owners_along(column.transposed(), col, rows));
            UpdateOperand<T> adjoint(shared.transposed(), half_scale, is_complex<T>);
            for (const Strip& row : rows) {
                subtract_product(graph_, updates_, panel.at(row.number), adjoint,
                                 column.tile(row, col));
            }
        }
    }

    static constexpr float half_scale = 0x1p13;  // L's entries are at most the diagonal's root

    Graph& graph_;
    const TiledMatrix<T>& a_;
    Updates updates_;
    std::vector<Range> blocks_;
    std::vector<TiledMatrix<T>> squares_;
    HostDiagonal<T> diagonal_ = blank_diagonal<T>(a_.rows());
};

}  // namespace

template <class T>
HostDiagonal<T> factor_cholesky(Graph& graph, const TiledMatrix<T>& a, Updates updates,
                                PanelWidth width) {
    return CholeskyFactoring<T>(graph, a, updates, width).submit();
}

template <class T>
void solve_with_cholesky(Graph& graph, Triangle triangle, const TiledMatrix<T>& factor,
                         const TiledMatrix<T>& b) {
    const TiledMatrix<T> lower = triangle == Triangle::lower ? factor : factor.adjoint();
    trsm(graph, Triangle::lower, Diagonal::non_unit, lower, b);
    trsm(graph, Triangle::upper, Diagonal::non_unit, lower.adjoint(), b);
}

#define INSTANTIATE(T)                                        \
    template decltype(factor_cholesky<T>) factor_cholesky<T>; \
    template decltype(solve_with_cholesky<T>) solve_with_cholesky<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
