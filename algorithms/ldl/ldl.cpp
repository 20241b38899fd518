#include "algorithms/ldl/ldl.hpp"

#include <numeric>

#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/movement.hpp"
#include "algorithms/common/triangles.hpp"
#include "algorithms/ldl/ldl_plan.hpp"
#include "codelets/ldl/factor_ldl.hpp"
#include "codelets/ldl/update_ldl.hpp"

namespace inlay {
namespace {

/// So many tasks can run at a time, and each gets its share of the cores.
auto with_crews_for(Graph& graph, Index tasks) {
    Priority priority = graph.priority().value_or(Priority{});
    priority.cores = int(std::max<Index>(1, graph.core_count() / tasks));
    return graph.with_priority(priority);
}

/// A itself if it is one tile, and otherwise a copy that is.
template <class T>
TiledMatrix<T> gathered_in_one_tile(Graph& graph, const TiledMatrix<T>& a) {
    if (a.empty() || a.is_one_tile()) return a;
    auto whole = graph.matrix<T>(one_tile_beside(a, a.shape()), Layout::column_major);
    copy(graph, a, whole);
    return whole;
}

/// Returns the panels' table.
template <class T>
Tile<int> factor_ldl_tile(Graph& graph, Triangle triangle, bool hermitian, const Tile<T>& a,
                          Index width) {
    const Index order = a.rows();
    // What is left of so many rows, once some have been eliminated.
    const auto after = [&](Index done, Index rows) {
        return triangle == Triangle::lower ? Range{done, rows} : Range{0, rows - done};
    };
    codelets::FactorLdl<T> panel{triangle, hermitian, narrow(std::min(width, order))};
    const auto work =
        graph.temporary<T>(a.rank, {order, panel.work_columns()}, Layout::column_major);
    auto table =
        graph.temporary<int>(a.rank, {order, codelets::LdlTable::columns}, Layout::column_major);
    const auto all_cores = with_crews_for(graph, 1);
    for (Index done = 0; done < order; done += width) {
        const Range left = after(done, order);
        panel.width = narrow(std::min(width, left.size()));
        panel.first_row = narrow(left.begin);
        panel.continues = done > 0;
        graph.submit(panel, readwrite(a.sub(left, left)), readwrite(work.top(left.size())),
                     readwrite(table.sub(left, {0, table.cols()})));

        const Range rows = after(panel.width, left.size());
        const Range rest = after(done + panel.width, order);
        const Index depth = panel.depth();
        graph.submit(codelets::UpdateLdl<T>{triangle}, read(work.sub(rows, {0, depth})),
                     read(work.sub(rows, {depth, 2 * depth})), readwrite(a.sub(rest, rest)));
    }
    return table;
}

/// A graph that has no entries keeps these.
BlockPivots without_swaps(Index order) {
    BlockPivots none{std::vector<Index>(order)};
    std::iota(none.pivots.begin(), none.pivots.end(), 1);
    return none;
}

BlockPivots read_ldl_table(Triangle triangle, Block<const int> table) {
    BlockPivots found{std::vector<Index>(table.rows)};
    for (Index j = 0; j < table.rows; ++j) {
        found.pivots[j] = table(j, codelets::LdlTable::pivot);
        const bool came_sooner = found.first_zero == 0 || triangle == Triangle::upper;
        if (table(j, codelets::LdlTable::is_zero) != 0 && came_sooner) found.first_zero = j + 1;
    }
    // After a failure the table holds anything, and the solve must still be submitted.
    return codelets::LdlPivots::fault_in(triangle, found.pivots) ? without_swaps(table.rows)
                                                                 : found;
}

}  // namespace

template <class T>
LdlFactoring<T>::LdlFactoring(Graph& graph, Triangle triangle, bool hermitian,
                              const TiledMatrix<T>& a, Index width, std::span<Index> callers)
    : factors(gathered_in_one_tile(graph, a)), found(without_swaps(a.rows())) {
    if (a.empty()) return;
    const Tile<int> table = factor_ldl_tile(graph, triangle, hermitian, factors.only_tile(), width);
    found.take_in(graph, share(graph, table, a.grid().ranks()),
                  [triangle, callers](BlockPivots& all, Block<const int> entries) {
                      all = read_ldl_table(triangle, entries);
                      if (!callers.empty()) std::ranges::copy(all.pivots, callers.begin());
                  });
    if (!a.is_one_tile()) Triangles<T>::copy(graph, triangle, factors, a);
}

template <class T>
LdlSolver<T>::LdlSolver(Graph& graph, Triangle triangle, bool hermitian,
                        const TiledMatrix<T>& factors, std::span<const Index> pivots, Index width)
    : graph_(graph),
      codelet_{codelets::LdlPivots::of(triangle, pivots, ldl_solve_width(width, graph.has_gpus())),
               hermitian},
      conjugated_(factors.conjugated()) {
    if (factors.empty()) return;
    factors_ = gathered_in_one_tile(graph, factors.stored()).only_tile();
    moved_ = graph.temporary<T>(factors_.rank, {2 * codelet_.pivots->widest, factors.cols()},
                                Layout::column_major);
    const auto all_cores = with_crews_for(graph, 1);
    graph.submit(codelets::OrderLdlRows<T>{codelet_.pivots}, read(factors_), write(moved_));
}

// A is its own transpose, or its own adjoint. The other of the two is its conjugate.
template <class T>
void LdlSolver<T>::solve(const TiledMatrix<T>& b, Op op) const {
    if (b.empty()) return;
    const bool conjugates =
        is_complex<T> && conjugated_ != (op == (codelet_.hermitian ? Op::transpose : Op::adjoint));
    if (conjugates) conjugate_entries(graph_, b);
    const std::vector<Strip> strips = b.col_strips();
    const auto crews = with_crews_for(graph_, std::ssize(strips));
    // Columns that must be copied to the factors' rank go a few at a time.
    const bool in_place = b.grid().ranks().size() == 1 && b.row_strips().size() == 1;
    const double fitting =
        in_place ? HUGE_VAL : graph_.largest_copy() / double(b.rows() * sizeof(T));
    for (const Strip& strip : strips) {
        for (const Strip& cols : strip.pieces(Index(std::clamp(fitting, 1.0, double(b.cols()))))) {
            modify(graph_, b, b.all_rows(), cols.indices, factors_.rank, [&](const Tile<T>& tile) {
                const auto work = graph_.temporary<T>(tile.rank, {moved_.rows(), tile.cols()},
                                                      Layout::column_major);
                graph_.submit(codelet_, read(factors_), read(moved_), readwrite(tile), write(work));
            });
        }
    }
    if (conjugates) conjugate_entries(graph_, b);
}

INLAY_INSTANTIATE(LdlFactoring);
#define INSTANTIATE(T) template class LdlSolver<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
