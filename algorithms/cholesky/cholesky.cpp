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

    /// Right-looking within a group of columns, which is all of them if the matrix fits the GPUs.
    std::shared_ptr<const HostRecord<T>> submit() {
        if (a_.empty()) return diagonal_;
        const PanelPriorities priorities(std::ssize(blocks_),
                                         make_room_for_panels(graph_, a_, blocks_.front().size()),
                                         graph_.has_gpus(), graph_.core_count(), a_.grid().cols());
        for (const Range group : groups_of_triangle(graph_, a_, blocks_)) {
            for (Index k = 0; k < group.begin; ++k)
                update(k, group, [](Index) { return std::nullopt; });
            for (Index k = group.begin; k < group.end; ++k) {
                graph_.set_priority(priorities.of(k, k));
                factor_panel(blocks_[k]);
                update(k, {k + 1, group.end}, [&](Index j) { return priorities.of(k, j); });
                graph_.set_priority(priorities.of_rest(k));
                diagonal_->take_diagonal(graph_, a_.sub(blocks_[k], blocks_[k]), blocks_[k].begin);
            }
            graph_.set_priority(std::nullopt);
        }
        return diagonal_;
    }

private:
    void factor_panel(Range block) {
        const TiledMatrix<T> top = a_.sub(block, block);
        graph_.submit(codelets::FactorCholesky<T>{}, readwrite(top.only_tile()));
        // X L^H = A is conj(L) X^T = A^T.
        solve_with_block(graph_, Triangle::lower, top.conjugate(),
                         a_.sub({block.end, a_.rows()}, block).transposed());
    }

    /// Subtracts panel k's product from the block columns `targets`. The panel goes along the
    /// process rows, and each block of it then down the process column that it meets.
    void update(Index k, Range targets, const PriorityAt& priority_at) {
        if (targets.empty()) return;
        const Index first = blocks_[targets.begin].begin;
        const TiledMatrix<T> panel = a_.below(first).col_range(blocks_[k]);
        const TiledMatrix<T> trailing =
            a_.below(first).col_range({first, blocks_[targets.end - 1].end});
        const std::vector<Strip> cols = trailing.col_strips();
        std::map<Index, UpdateOperand<T>> parts;  // by row strip
        for (const Strip& row : panel.row_strips()) {
            const std::vector<int> ranks = owners_along(trailing, row, cols);
            parts.try_emplace(
                row.number, fetch(graph_, panel, row.indices, panel.all_cols(), ranks), half_scale);
        }
        for (Index j = targets.begin; j < targets.end; ++j) {
            graph_.set_priority(priority_at(j));
            update_column(a_.below(blocks_[j].begin).col_range(blocks_[j]), parts);
        }
    }

    /// `column` starts at the diagonal.
    void update_column(const TiledMatrix<T>& column, std::map<Index, UpdateOperand<T>>& parts) {
        const Index width = column.cols();
        const Strip col = column.col_strips().front();
        const Strip first = column.row_strips().front();
        const Tile<T> square = column.tile(first, col).top(width);
        const Tile<T> beside = held_by(
            square.rank, parts.at(first.number).tile().last(first.indices.size()).top(width));
        graph_.submit(codelets::Syrk<T>{Triangle::lower, -1, 1, is_complex<T>}, read(beside),
                      readwrite(square));

        const TiledMatrix<T> below = column.below(width);
        const std::vector<Strip> rows = below.row_strips();
        const Tile<T> shared = share(graph_, beside, owners_along(below.transposed(), col, rows));
        UpdateOperand<T> adjoint(shared.transposed(), half_scale, is_complex<T>);
        for (const Strip& row : rows)
            subtract_product(graph_, updates_, parts.at(row.number), adjoint, below.tile(row, col));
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
