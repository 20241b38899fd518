#include "algorithms/lu/solve.hpp"

#include <map>
#include <numeric>

#include "algorithms/blas/trsm.hpp"
#include "algorithms/lu/row_exchange.hpp"
#include "codelets/lu/permute_rows.hpp"

namespace inlay {
namespace {

std::vector<RowExchange::Swap> in_order(const Swaps& swaps) {
    std::vector<RowExchange::Swap> list(swaps.rows.size());
    for (Index t = 0; t < std::ssize(list); ++t) list[t] = {swaps.first + t, swaps.rows[t]};
    if (swaps.backwards) std::reverse(list.begin(), list.end());
    return list;
}

/// Where each row that moves ends up.
std::shared_ptr<const std::vector<codelets::RowMove>> net_moves(const Swaps& swaps) {
    const Range top{swaps.first, swaps.first + std::ssize(swaps.rows)};
    std::vector<int> origin_in_top(top.size());
    std::iota(origin_in_top.begin(), origin_in_top.end(), int(top.begin));
    std::map<Index, int> origin_elsewhere;
    const auto origin = [&](Index row) -> int& {
        return row >= top.begin && row < top.end
                   ? origin_in_top[row - top.begin]
                   : origin_elsewhere.try_emplace(row, int(row)).first->second;
    };
    for (const auto& [row, other] : in_order(swaps)) std::swap(origin(row), origin(other));
    std::vector<codelets::RowMove> moves;
    const auto add_move = [&](Index row) {
        if (origin(row) != row) moves.push_back({origin(row), int(row)});
    };
    for (Index row = top.begin; row < top.end; ++row) add_move(row);
    for (const auto& [row, from] : origin_elsewhere) add_move(row);
    return std::make_shared<const std::vector<codelets::RowMove>>(std::move(moves));
}

}  // namespace

template <class T>
void swap_rows(Graph& graph, const Swaps& swaps, const TiledMatrix<T>& a) {
    if (a.empty() || swaps.rows.empty()) return;
    const std::vector<Strip> rows = a.row_strips();
    if (rows.size() > 1 && a.grid().ranks().size() > 1) {
        const RowExchange exchange(rows, in_order(swaps));
        for (const Strips& cols : message_groups(
                 a.local_col_strips(), 2 * swaps.rows.size() * sizeof(T), graph.network()))
            exchange.apply(graph, a, cols);
        return;
    }
    const codelets::PermuteRows<T> permute{net_moves(swaps)};
    constexpr Index most_copied = 1 << 20;
    const Index widest = rows.size() == 1 ? a.cols() : ceil_div(most_copied, a.rows());
    for (const Strip& strip : a.col_strips()) {
        for (const Strip& col : strip.pieces(widest)) {
            modify(graph, a, a.all_rows(), col.indices, a.owner(rows.front(), col),
                   [&](const Tile<T>& tile) { graph.submit(permute, readwrite(tile)); });
        }
    }
}

template <class T>
void solve_with_lu(Graph& graph, Op op, const TiledMatrix<T>& factors,
                   std::span<const Index> pivot_rows, const TiledMatrix<T>& b) {
    if (op == Op::none) {
        swap_rows(graph, {pivot_rows}, b);
        trsm(graph, Triangle::lower, Diagonal::unit, factors, b);
        trsm(graph, Triangle::upper, Diagonal::non_unit, factors, b);
        return;
    }
    const TiledMatrix<T> flipped =
        op == Op::adjoint ? factors.transposed().conjugate() : factors.transposed();
    trsm(graph, Triangle::lower, Diagonal::non_unit, flipped, b);
    trsm(graph, Triangle::upper, Diagonal::unit, flipped, b);
    swap_rows(graph, {.rows = pivot_rows, .backwards = true}, b);
}

#define INSTANTIATE(T)                            \
    template decltype(swap_rows<T>) swap_rows<T>; \
    template decltype(solve_with_lu<T>) solve_with_lu<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
