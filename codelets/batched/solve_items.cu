// Some lanes take a strip of an item's B through all the steps, in shared memory. Each has a row of
// it in registers at a time.

#include "codelets/batched/solve_items.hpp"
#include "codelets/batched/tiny_items.cuh"

namespace inlay::kernel {
namespace {

constexpr int most_solving_lanes = 256;
/// On a multiprocessor at once. It bounds the registers.
template <class S, int Width>
constexpr int solving_blocks = Width * sizeof(S) <= 8     ? 4
                               : Width * sizeof(S) <= 64  ? 3
                               : Width * sizeof(S) <= 256 ? 2
                                                          : 1;

template <class S, int Width>
__device__ __forceinline__ void substitute(const Lanes& lanes, codelets::TriangularFactor factor,
                                           Block<const S> a, bool conjugates,
                                           SharedRow<S, Width>* x) {
    constexpr int ahead = Width == 1 && sizeof(S) <= sizeof(double) ? 8
                          : Width == 1 || Width == 8                ? 4
                                                                    : 2;
    const int order = int(a.rows);
    if (factor.transposed) a = a.transposed();
    // An upper triangle is a lower one, seen from its last entry.
    const int way = factor.triangle == Triangle::lower ? 1 : -1;
    const int corner = way > 0 ? 0 : order - 1;
    const Index right = way * a.col_stride();
    x += corner;
    for (int top = 0; top < order; top += lanes.count) {
        const int end = min(order, top + lanes.count);
        const int place = top + lanes.id < order ? top + lanes.id : -1;
        const S* coming = &a(corner + way * max(0, place), corner);
        const auto seen = [&](S entry) { return conjugates ? conjugated(entry) : entry; };
        const bool unit = factor.diagonal == Diagonal::unit || place < 0;
        const S divisor = unit ? S(1) : seen(coming[place * right]);
        S next[ahead];
#pragma unroll
        for (int k = 0; k < ahead; ++k, coming += right) next[k] = k < place ? *coming : S(0);
        const bool multiplies = !unit && has_reciprocal(abs1(divisor));
        const S reciprocal = multiplies ? S(1) / divisor : S(1);
        S* const solved = x[way * max(0, place)].at;
        S row[Width];
#pragma unroll
        for (int c = 0; c < Width; ++c) row[c] = place >= 0 ? solved[c] : S(0);
#pragma unroll 1
        for (int first = 0; first < end; first += ahead) {
#pragma unroll
            for (int step = 0; step < ahead; ++step) {
                const int k = first + step;
                const S multiplier = seen(next[step]);
                if (k + ahead < place) next[step] = *coming;
                coming += right;
                if (k == place) {
#pragma unroll
                    for (int c = 0; c < Width; ++c)
                        solved[c] = multiplies ? row[c] * reciprocal : row[c];
#pragma unroll 1
                    for (int c = 0; !unit && !multiplies && c < Width; ++c)
                        solved[c] = divided_slowly(solved[c], divisor);
                }
                if (k >= top) lanes.sync();
                if (k >= place) continue;
#pragma unroll
                for (int c = 0; c < Width; ++c)
                    row[c] = minus_product(row[c], multiplier, x[way * k].at[c]);
            }
        }
    }
}

template <class T, int Width, class S = Native<T>>
__global__ void __launch_bounds__(most_solving_lanes, solving_blocks<S, Width>)
    solve_strips(codelets::SolveItems<T> solve, Items<const S> all_a, Items<const Index> all_pivots,
                 Items<S> all_b, Report report, int lane_count, Index strips) {
    constexpr int refused = -1;
    __shared__ int first_failures[Lanes::smallest_block];
    const Lanes lanes(lane_count, all_a.count * strips);
    const Index item = strips == 1 ? lanes.unit : lanes.unit / strips;
    const Index left = (lanes.unit - item * strips) * Width;
    const Block<const S> a = all_a[item];
    const int order = int(a.rows);
    const Index* const pivots = all_pivots[item].data;
    const int swaps = int(all_pivots.rows());
    const Block<S> b = all_b[item].sub(0, left, order, min(Index{Width}, all_b.cols() - left));
    auto* const rows = dynamic_shared<SharedRow<S, Width>>() + lanes.group * order;
    const Block<S> x{rows->at, order, Width, sizeof(*rows) / sizeof(S), true};

    int& failure = first_failures[lanes.group];
    if (lanes.id == 0) failure = order;
    lanes.sync();
    for (int i = lanes.id; i < order; i += lanes.count) {
        if (i < swaps && (pivots[i] < 1 || pivots[i] > order)) atomicMin(&failure, refused);
        if (solve.failing != codelets::Failing::none &&
            solve.fails_at(real_part(a(i, i)), abs1(a(i, i))))
            atomicMin(&failure, i);
    }
    for_each_entry(lanes, b, [&](int i, int c) {
        rows[i].at[c] = solve.inverts ? S(i == left + c ? 1 : 0) : b(i, c);
    });
    lanes.sync();
    const bool solves = lanes.writes && failure == order;
    if (lanes.writes && lanes.id == 0 && left == 0) {
        if (failure == refused) report.refuse(item);
        if (failure != refused && solve.reports) report(item, solves ? 0 : failure + 1);
    }
    const auto swap_rows = [&] {
        for (int c = lanes.id; solves && c < b.cols; c += lanes.count)
            codelets::SwapItemsRows<T>{0, solve.swaps_last}.swap_in_column(pivots, swaps, x, c);
        lanes.sync();
    };
    if (!solve.swaps_last) swap_rows();
#pragma unroll 1
    for (int i = 0; i < solve.factor_count && b.cols > 0; ++i) {
        const codelets::TriangularFactor factor = i == 0 ? solve.factors[0] : solve.factors[1];
        substitute(lanes, factor, a, factor.conjugated != all_a.conjugated, rows);
    }
    if (solve.swaps_last) swap_rows();
    if (solves) for_each_entry(lanes, b, [&](int i, int c) { b(i, c) = rows[i].at[c]; });
}

/// getri. The factors move to the spare copy, and the identity takes their place.
template <class S>
struct TinyInverse {
    Items<const Index> all_pivots;
    Report report;

    __device__ void operator()(Block<S> block, Index item) const {
        const Tiny<S> x(block);
        const int order = x.rows;
        const Index* const pivots = all_pivots[item].data;
        int info = 0;
        for (int i = order - 1; i >= 0; --i) {
            if (pivots[i] < 1 || pivots[i] > order) return report.refuse(item);
            if (abs1(x(i, i)) == 0) info = i + 1;
        }
        report(item, info);
        if (info != 0) return;
        Tiny<S> lu = x;
        lu.data += order * order;
        for (int i = 0; i < order * order; ++i) {
            lu.data[i] = x.data[i];
            x.data[i] = S(0);
        }
        for (int i = 0; i < order; ++i) x(i, i) = S(1);
        for (int i = 0; i < order; ++i) x.swap_rows(i, int(pivots[i] - 1));
        for (int i = 1; i < order; ++i) {
#pragma unroll 1
            for (int k = 0; k < i; ++k) x.subtract_row(i, lu(i, k), k, 0);
        }
        for (int i = order - 1; i >= 0; --i) {
#pragma unroll 1
            for (int k = i + 1; k < order; ++k) x.subtract_row(i, lu(i, k), k, 0);
            const Pivot<S> pivot(lu(i, i));
#pragma unroll 1
            for (int col = 0; col < order; ++col) x(i, col) = pivot.divide(x(i, col));
        }
    }
};

}  // namespace
}  // namespace inlay::kernel

namespace inlay::codelets {

template <class T>
void SolveItems<T>::cuda(BatchWorker on, Items<const T> a, Items<const Index> pivots,
                         Items<T> b) const {
    using namespace kernel;
    const Index order = a.rows();
    if (inverts && is_tiny(b.shape()))
        return for_each_tiny_item(*on.stream, b, TinyInverse<Native<T>>{pivots, on.report}, 1);
    if (inverts && order > largest_in_registers) {
        const Items<T> copy = on.take<T>(a.shape(), a.count);
        on(CopyItems<T>{}, a, copy);
        a = copy;
    }
    if (order == 0) b = b.sub(0, 0, 0, 0);
    const auto try_width = [&]<int Width, int Narrower>() {
        constexpr std::size_t most_shared_bytes = 80 << 10;
        const std::size_t bytes = order * sizeof(SharedRow<Native<T>, Width>);
        if (Width > 1 && (b.cols() <= Narrower || bytes > most_shared_bytes)) return false;
        // The smallest items take longer to find than to solve, so more of them share a warp.
        const int lanes = order <= Lanes::fewest ? 2 : Lanes::for_rows(order, most_solving_lanes);
        const Index strips = std::max<Index>(1, ceil_div(b.cols(), Width));
        launch(*on.stream, solve_strips<T, Width>, Lanes::launch(lanes, a.count * strips, bytes),
               *this, on_device(a), pivots, on_device(b), on.report, lanes, strips);
        return true;
    };
    try_width.template operator()<32, 16>() || try_width.template operator()<16, 8>() ||
        try_width.template operator()<8, 4>() || try_width.template operator()<4, 1>() ||
        try_width.template operator()<1, 0>();
}

INLAY_INSTANTIATE(SolveItems);

}  // namespace inlay::codelets
