#include "algorithms/cholesky/cholesky.hpp"

#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/out_of_core.hpp"
#include "algorithms/common/priorities.hpp"
#include "algorithms/common/trailing_update.hpp"

namespace inlay {
namespace {

template <class T>
class CholeskyFactoring {
public:
    CholeskyFactoring(Graph& graph, const TiledMatrix<T>& a, Precision updates)
        : graph_(graph), a_(a), updates_(updates) {}

    std::shared_ptr<const HostRecord<T>> submit() {
        if (a_.empty()) return diagonal_;
        const PanelPriorities priorities(std::ssize(blocks_),
                                         make_room_for_panels(graph_, a_, blocks_.front().size()),
                                         graph_.has_gpus(), graph_.core_count(), a_.grid().cols());
        for (const Range group : groups_of_triangle(graph_, a_, blocks_)) {
            for (Index k = 0; k < group.begin; ++k) apply_earlier_panel(k, group);
            factor_columns(group, priorities);
        }
        return diagonal_;
    }

private:
    /// This rank's copies of a panel's rows, by row strip.
    using SharedPanel = std::map<Index, UpdateOperand<T>>;

    /// Right-looking Cholesky of a group of block columns, which is all of them if the matrix fits.
    void factor_columns(Range group, const PanelPriorities& priorities) {
        graph_.set_priority(priorities.of(group.begin, group.begin));
        TiledMatrix<T> next = factored_copy(square(group.begin));
        for (Index k = group.begin; k < group.end; ++k) {
            const TiledMatrix<T> triangle = next;
            graph_.set_priority(priorities.of(k, k));
            // X L^H = A is conj(L) X^T = A^T.
            solve_with_block(graph_, Triangle::lower, triangle.conjugate(), below(k).transposed());
            SharedPanel panel = share_panel(k, {k + 1, group.end});
            for (Index j = k + 1; j < group.end; ++j) {
                Priority priority = priorities.of(k, j);
                graph_.set_priority(priority);
                update_square(j, panel);
                // The next square is factored while the rows below it are updated.
                if (j == k + 1) next = factored_copy(square(j));
                priority.urgent = false;
                graph_.set_priority(priority);
                update_below(j, panel);
            }
            graph_.set_priority(priorities.of_rest(k));
            Triangles<T>::copy(graph_, Triangle::lower, triangle, square(k));
            diagonal_->take_diagonal(graph_, triangle, blocks_[k].begin);
        }
        graph_.set_priority(std::nullopt);
    }

    void apply_earlier_panel(Index k, Range group) {
        SharedPanel panel = share_panel(k, group);
        for (Index j = group.begin; j < group.end; ++j) {
            update_square(j, panel);
            update_below(j, panel);
        }
    }

    [[nodiscard]] TiledMatrix<T> square(Index j) const { return a_.sub(blocks_[j], blocks_[j]); }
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

    /// The panel's rows beside square j, on the rank that has that square.
    [[nodiscard]] Tile<T> beside_square(Index j, const SharedPanel& panel) const {
        const Strip strip = a_.below(blocks_[j].begin).row_strips().front();
        const Tile<T> rows = panel.at(strip.number).tile().last(strip.indices.size());
        return held_by(square(j).owner_of(0, 0), rows.top(blocks_[j].size()));
    }

    void update_square(Index j, const SharedPanel& panel) {
        graph_.submit(codelets::Syrk<T>{Triangle::lower, -1, 1, is_complex<T>},
                      read(beside_square(j, panel)), readwrite(square(j).only_tile()));
    }

    /// Those rows first go down the process column.
    void update_below(Index j, SharedPanel& panel) {
        const TiledMatrix<T> column = below(j);
        const std::vector<Strip> rows = column.row_strips();
        const Strip col = column.col_strips().front();
        const Tile<T> shared =
            share(graph_, beside_square(j, panel), owners_along(column.transposed(), col, rows));
        UpdateOperand<T> adjoint(shared.transposed(), half_scale, is_complex<T>);
        for (const Strip& row : rows)
            subtract_product(graph_, updates_, panel.at(row.number), adjoint,
                             column.tile(row, col));
    }

    static constexpr Index widest = 4096;
    static constexpr float half_scale = 0x1p13;  // L's entries are at most the diagonal's root

    Graph& graph_;
    const TiledMatrix<T>& a_;
    Precision updates_;
    std::vector<Range> blocks_ = diagonal_blocks(a_, widest);
    std::shared_ptr<HostRecord<T>> diagonal_ = std::make_shared<HostRecord<T>>(a_.rows());
};

}  // namespace

template <class T>
std::shared_ptr<const HostRecord<T>> factor_cholesky(Graph& graph, const TiledMatrix<T>& a,
                                                     Precision updates) {
    return CholeskyFactoring<T>(graph, a, updates).submit();
}

template <class T>
void solve_with_cholesky(Graph& graph, Triangle triangle, const TiledMatrix<T>& factor,
                         const TiledMatrix<T>& b) {
    const TiledMatrix<T> lower = triangle == Triangle::lower ? factor : factor.adjoint();
    trsm(graph, Triangle::lower, Diagonal::non_unit, lower, b);
    trsm(graph, Triangle::upper, Diagonal::non_unit, lower.adjoint(), b);
}

#define INSTANTIATE(T)                                                                           \
    template std::shared_ptr<const HostRecord<T>> factor_cholesky(Graph&, const TiledMatrix<T>&, \
                                                                  Precision);                    \
    template void solve_with_cholesky(Graph&, Triangle, const TiledMatrix<T>&,                   \
                                      const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
