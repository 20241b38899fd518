#include "algorithms/qr/qr.hpp"

#include "algorithms/blas/trsm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/norm.hpp"
#include "algorithms/common/out_of_core.hpp"
#include "algorithms/qr/block_reflector.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay {
namespace {

/// Of a panel whose T is found again from its reflectors.
constexpr Index widest_rebuilt = 512;

/// For applying so many reflectors to C. A wide panel wastes flops on V^H V, on T and on V's zeros.
/// A narrow one takes more tasks, and more passes over C.
template <class T>
Index width_to_apply(const Graph& graph, Index reflectors, Shape c) {
    if (!graph.has_gpus() || graph.ranks().size() > 1) return widest_rebuilt;
    const auto seconds = [&](Index width) {
        constexpr double tasks_in_a_panel = 10;
        const auto panels = double(ceil_div(reflectors, width));
        const double rows = double(c.rows) - double(reflectors) / 2;
        const double wasted =
            double(reflectors * std::min(width, reflectors)) * (2 * rows + 4 * double(c.cols));
        return roofline_seconds(graph.engine().gpu_model().rates(),
                                cost_of<T>(wasted, 3 * panels * rows * double(c.cols), 1,
                                           panels * tasks_in_a_panel * tuning::steps_in_a_launch));
    };
    return std::ranges::min({widest_rebuilt, widest_rebuilt / 2, widest_rebuilt / 4}, {}, seconds);
}

/// A's column blocks as far as there are reflectors, cut to a width.
template <class T>
std::vector<Range> panels_of(const TiledMatrix<T>& a, Index reflectors, Index widest) {
    std::vector<Range> panels;
    for (const Range& block : a.col_range({0, reflectors}).col_blocks())
        std::ranges::copy(cut_up(block, widest), std::back_inserter(panels));
    return panels;
}

/// Calls `apply(panel, reflector)` for each panel of a factored matrix. They go onto so many
/// columns.
template <class T, class Apply>
void for_each_stored_panel(Graph& graph, const TiledMatrix<T>& a, std::span<const T> tau,
                           Index columns, bool backwards, Apply apply) {
    const Index width = width_to_apply<T>(graph, std::ssize(tau), {a.rows(), columns});
    std::vector<Range> panels = panels_of(a, std::ssize(tau), width);
    if (panels.empty()) return;
    const RoomForPanels room =
        make_room_for_panels(graph, a, std::min<Index>(width, std::ssize(tau)));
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
        graph, a, tau, c.cols(), op == Op::none,
        [&](Range cols, const BlockReflector<T>& panel) { panel.apply(op, c.below(cols.begin)); });
}

/// The power of two that takes so large an entry away from overflow and underflow, if it is near
/// either.
template <class T>
Real<T> safe_scale(double largest) {
    return std::ldexp(Real<T>(1), -excess_exponent(largest, safe_exponent<T>));
}

/// A X = B in the least-squares sense, or else the shortest X with A^H X = B.
template <class T>
Index solve_with_tall(Graph& graph, bool adjoint, const TiledMatrix<T>& a,
                      const TiledMatrix<T>& b) {
    const auto tau = Qr<T>::factor(graph, a, {}, adjoint ? nullptr : &b);
    const TiledMatrix<T> r = a.row_range(a.all_cols());
    const TiledMatrix<T> top = b.row_range(a.all_cols());
    if (const Index info = first_zero(diagonal_of(graph, r)); info > 0) return info;
    if (!adjoint) {
        trsm(graph, Triangle::upper, Diagonal::non_unit, r, top);
        return 0;
    }
    trsm(graph, Triangle::lower, Diagonal::non_unit, r.adjoint(), top);
    scale(graph, 0, b.below(a.cols()));
    multiply_from_left<T>(graph, Op::none, a, tau.wait(graph), b);
    return 0;
}

}  // namespace

// Right-looking within a group of columns, which is all of them if the matrix fits the GPUs.
template <class T>
HostDiagonal<T> Qr<T>::factor(Graph& graph, const TiledMatrix<T>& a, std::span<T> tau,
                              const TiledMatrix<T>* b) {
    const Index order = std::min(a.rows(), a.cols());
    const HostDiagonal<T> found = blank_diagonal<T>(order);
    if (order == 0) return found;
    constexpr Index widest = 2048;
    const bool mostly_b = b != nullptr && b->cols() > 4 * order;
    const std::vector<Range> panels =
        panels_of(a, order, mostly_b ? width_to_apply<T>(graph, order, b->shape()) : widest);
    const Index width = panels.front().size();
    const RoomForPanels room = make_room_for_panels(graph, a, width);
    const PanelPriorities priorities(std::ssize(panels), room.panels / 2, graph.has_gpus(),
                                     graph.core_count(), a.grid().cols());
    Index k = 0;
    for (const OutOfCore<T> memory(graph, a); const Range group : memory.groups()) {
        const auto earlier = std::span(found.wait(graph)).first(std::min(order, group.begin));
        multiply_from_left(graph, Op::adjoint, a, earlier, a.col_range(group));
        for (; k < std::ssize(panels) && panels[k].begin < group.end; ++k) {
            const Range cols = panels[k];
            const TiledMatrix<T> rows = a.below(cols.begin);
            const auto urgent = graph.with_priority(priorities.of(k, k));
            const auto panel = BlockReflector<T>::by_factoring(
                graph, rows.col_range(cols), cols.end < group.end || b != nullptr);
            take_diagonal(graph, panel.triangle(), found, cols.begin, tau);
            panel.apply(Op::adjoint, rows.col_range({cols.end, group.end}),
                        [&](Index col) { return priorities.of(k, k + 1 + col / width); });
            const auto of_rest = graph.with_priority(priorities.of_rest(k));
            if (b != nullptr) panel.apply(Op::adjoint, b->below(cols.begin));
        }
    }
    return found;
}

// C Q is the transpose of Q^T C^T, and Q^T C is the conjugate of Q^H conj(C).
template <class T>
void Qr<T>::multiply(Graph& graph, Side side, Op op, const TiledMatrix<T>& a,
                     std::span<const T> tau, const TiledMatrix<T>& c) {
    if (c.empty() || tau.empty()) return;
    const bool right = side == Side::right;
    const bool conjugated = is_complex<T> && right != (op == Op::transpose);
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
    reset({std::ssize(tau), a.cols()});
    for_each_stored_panel(
        graph, a, tau, a.cols() / 2, true, [&](Range cols, const BlockReflector<T>& panel) {
            reset(cols);
            panel.apply(Op::none, a.below(cols.begin).col_range({cols.begin, a.cols()}));
        });
}

// The QR of a wide matrix's transpose is LAPACK's LQ, entry for entry.
template <class T>
Index Qr<T>::solve(Graph& graph, Op op, const TiledMatrix<T>& a, const TiledMatrix<T>& b) {
    const double largest = a.empty() || b.empty() ? 0 : largest_part(graph, a);
    if (largest == 0) {
        scale(graph, 0, b);
        return 0;
    }
    const auto [given, found] = op == Op::none ? a.shape() : a.transposed().shape();
    const Real<T> of_a = safe_scale<T>(largest);
    const Real<T> of_b = safe_scale<T>(largest_part(graph, b.row_range({0, given})));
    scale(graph, of_a, a);
    scale(graph, of_b, b.row_range({0, given}));

    const bool wide = a.rows() < a.cols();
    const bool conjugated = is_complex<T> && wide != (op == Op::transpose);
    if (conjugated) conjugate_entries(graph, b);
    const Index info =
        solve_with_tall(graph, wide == (op == Op::none), wide ? a.transposed() : a, b);
    scale(graph, of_a / of_b, b.row_range({0, found}));
    scale(graph, 1 / of_b, b.below(found));
    if (conjugated) conjugate_entries(graph, b);
    return info;
}

INLAY_INSTANTIATE(Qr);

}  // namespace inlay
