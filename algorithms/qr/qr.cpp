#include "algorithms/qr/qr.hpp"

#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/norm.hpp"
#include "algorithms/common/out_of_core.hpp"
#include "algorithms/qr/block_reflector.hpp"

namespace inlay {
namespace {

/// A's column blocks as far as there are reflectors, cut to a width.
template <class T>
std::vector<Range> panels_of(const TiledMatrix<T>& a, Index reflectors, Index widest) {
    std::vector<Range> panels;
    for (const Range& block : a.col_range({0, reflectors}).col_blocks()) {
        for (Index first = block.begin; first < block.end; first += widest)
            panels.push_back({first, std::min(block.end, first + widest)});
    }
    return panels;
}

/// Calls `apply(panel, reflector)` for each panel of a factored matrix.
template <class T, class Apply>
void for_each_stored_panel(Graph& graph, const TiledMatrix<T>& a, std::span<const T> tau,
                           bool backwards, Apply apply) {
    constexpr Index widest = 512;
    std::vector<Range> panels = panels_of(a, std::ssize(tau), widest);
    if (backwards) std::ranges::reverse(panels);
    for (const Range& cols : panels) {
        apply(cols, BlockReflector<T>::stored_in(graph, a.below(cols.begin).col_range(cols),
                                                 tau.subspan(cols.begin, cols.size())));
    }
}

template <class T>
void multiply_from_left(Graph& graph, Op op, const TiledMatrix<T>& a, std::span<const T> tau,
                        const TiledMatrix<T>& c) {
    for_each_stored_panel(
        graph, a, tau, op == Op::none,
        [&](Range cols, const BlockReflector<T>& panel) { panel.apply(op, c.below(cols.begin)); });
}

/// It waits for the graph, and takes no collective of the caller's.
template <class T>
bool is_all_zeros(Graph& graph, const TiledMatrix<T>& a) {
    const auto largest = norm(graph, Norm::max, a);
    graph.drain();
    const std::vector<int>& ranks = a.grid().ranks();
    const auto by_rank = std::make_shared<HostRecord<double>>(std::ssize(ranks));
    for (Index i = 0; i < std::ssize(ranks); ++i) {
        const auto own = graph.temporary<double>(ranks[i], {1, 1}, Layout::column_major);
        graph.on_host(write(own),
                      [largest](Block<double> number) { *number.data = largest->value({}); });
        by_rank->take_in(graph, own, i, a.grid());
    }
    by_rank->wait(graph);
    return by_rank->first_failing([](double value) { return value == 0; }) == 0;
}

/// A X = B in the least-squares sense, or else the shortest X with A^H X = B.
template <class T>
Index solve_with_tall(Graph& graph, bool adjoint, const TiledMatrix<T>& a,
                      const TiledMatrix<T>& b) {
    const auto tau = Qr<T>::factor(graph, a, {}, adjoint ? nullptr : &b);
    const TiledMatrix<T> r = a.row_range(a.all_cols());
    const TiledMatrix<T> top = b.row_range(a.all_cols());
    if (const Index info = diagonal_of(graph, r)->first_zero(); info > 0) {
        if (info > 1 || !is_all_zeros(graph, a)) return info;
        scale(graph, 0, b);  // LAPACK's answer for a matrix of zeros
        return 0;
    }
    if (!adjoint) {
        trsm(graph, Triangle::upper, Diagonal::non_unit, r, top);
        return 0;
    }
    trsm(graph, Triangle::lower, Diagonal::non_unit, r.adjoint(), top);
    scale(graph, 0, b.below(a.cols()));
    tau->wait(graph);
    multiply_from_left<T>(graph, Op::none, a, tau->values(), b);
    return 0;
}

}  // namespace

// Right-looking within a group of columns, which is all of them if the matrix fits the GPUs.
template <class T>
std::shared_ptr<const HostRecord<T>> Qr<T>::factor(Graph& graph, const TiledMatrix<T>& a,
                                                   std::span<T> tau, const TiledMatrix<T>* b) {
    constexpr Index widest = 2048;
    const Index order = std::min(a.rows(), a.cols());
    const auto record = std::make_shared<HostRecord<T>>(order, tau);
    if (order == 0) return record;
    const std::vector<Range> panels = panels_of(a, order, widest);
    const Index width = panels.front().size();
    const PanelPriorities priorities(std::ssize(panels), make_room_for_panels(graph, a, width) / 2,
                                     graph.has_gpus(), graph.core_count(), a.grid().cols());
    Index k = 0;
    for (const OutOfCore<T> memory(graph, a); const Range group : memory.groups()) {
        record->wait(graph);
        const auto earlier = std::span(record->values()).first(std::min(order, group.begin));
        multiply_from_left(graph, Op::adjoint, a, earlier, a.col_range(group));
        for (; k < std::ssize(panels) && panels[k].begin < group.end; ++k) {
            const Range cols = panels[k];
            const TiledMatrix<T> rows = a.below(cols.begin);
            graph.set_priority(priorities.of(k, k));
            const auto panel = BlockReflector<T>::by_factoring(graph, rows.col_range(cols));
            record->take_diagonal(graph, panel.triangle(), cols.begin);
            panel.apply(Op::adjoint, rows.col_range({cols.end, group.end}),
                        [&](Index col) { return priorities.of(k, k + 1 + col / width); });
            graph.set_priority(priorities.of_rest(k));
            if (b != nullptr) panel.apply(Op::adjoint, b->below(cols.begin));
        }
        graph.set_priority(std::nullopt);
    }
    return record;
}

// C Q is the transpose of Q^T C^T, and Q^T C is the conjugate of Q^H conj(C).
template <class T>
void Qr<T>::multiply(Graph& graph, Side side, Op op, const TiledMatrix<T>& a,
                     std::span<const T> tau, const TiledMatrix<T>& c) {
    if (c.empty() || tau.empty()) return;
    const bool right = side == Side::right;
    const bool conjugated = is_complex<T> && right != (op == Op::transpose);
    make_room_for_panels(graph, a, std::min<Index>(512, std::ssize(tau)));
    if (conjugated) conjugate_entries(graph, c);
    multiply_from_left(graph, right == (op == Op::none) ? Op::adjoint : Op::none, a, tau,
                       right ? c.transposed() : c);
    if (conjugated) conjugate_entries(graph, c);
}

template <class T>
void Qr<T>::form_q(Graph& graph, const TiledMatrix<T>& a, std::span<const T> tau) {
    if (a.empty()) return;
    const auto reset = [&](Range cols) {
        scale(graph, 0, a.sub({0, cols.begin}, cols));
        Triangles<T>::set_identity(graph, a.below(cols.begin).col_range(cols));
    };
    make_room_for_panels(graph, a, std::min<Index>(512, a.cols()));
    reset({std::ssize(tau), a.cols()});
    for_each_stored_panel(graph, a, tau, true, [&](Range cols, const BlockReflector<T>& panel) {
        reset(cols);
        panel.apply(Op::none, a.below(cols.begin).col_range({cols.begin, a.cols()}));
    });
}

// The QR of a wide matrix's transpose is LAPACK's LQ, entry for entry.
template <class T>
Index Qr<T>::solve(Graph& graph, Op op, const TiledMatrix<T>& a, const TiledMatrix<T>& b) {
    if (a.empty() || b.empty()) {
        scale(graph, 0, b);
        return 0;
    }
    const bool wide = a.rows() < a.cols();
    const bool conjugated = is_complex<T> && wide != (op == Op::transpose);
    if (conjugated) conjugate_entries(graph, b);
    const Index info =
        solve_with_tall(graph, wide == (op == Op::none), wide ? a.transposed() : a, b);
    if (conjugated) conjugate_entries(graph, b);
    return info;
}

INLAY_INSTANTIATE(Qr);

}  // namespace inlay
