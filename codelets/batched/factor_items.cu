// A thread has a row of a panel in its registers. Each step shifts the row to the left, so the
// current column is always the first, and the loop over columns need not be unrolled. Rows are not
// swapped: each thread follows its own row's place.

#include <climits>

#include "codelets/batched/factor_items.hpp"
#include "codelets/batched/tiny_items.cuh"

namespace inlay::kernel {
namespace {

/// Calls `step(constant, col)` for so many columns. The constant covers those that are left
/// of `width`.
template <int Active, class Step>
__device__ __forceinline__ void for_each_column(int steps, int width, Step step, int col = 0) {
    constexpr int fewer = Active - 8;
#pragma unroll 1
    for (; col < steps && width - col > fewer; ++col)
        step(std::integral_constant<int, Active>(), col);
    if constexpr (fewer > 0) for_each_column<fewer>(steps, width, step, col);
}

template <int Active, class S, class Above>
__device__ __forceinline__ void eliminate_and_shift(S* row, S multiplier, Above above) {
#pragma unroll
    for (int k = 1; k < Active; ++k) row[k - 1] = minus_product(row[k], multiplier, above(k));
}

template <int Width, class S>
__device__ __forceinline__ void load_row(S* row, const S* first, Index step, int entries) {
#pragma unroll
    for (int k = 0; k < Width; ++k) row[k] = k < entries ? first[k * step] : S(0);
}
template <int Width, class S>
__device__ __forceinline__ void store_row(const S* row, S* first, Index step, int entries) {
#pragma unroll
    for (int k = 0; k < Width; ++k) {
        if (k < entries) first[k * step] = row[k];
    }
}

/// The greatest has the largest magnitude, and among those the first place.
struct Candidate {
    unsigned high = 0;
    unsigned low = 0;
    unsigned earliness = 0;

    template <class S>
    __device__ static Candidate of(S entry, int place) {
        const auto size = abs1(entry);
        if constexpr (sizeof(size) == sizeof(float)) {
            return {__float_as_uint(size), 0, ~unsigned(place)};
        } else {
            return {unsigned(__double2hiint(size)), unsigned(__double2loint(size)),
                    ~unsigned(place)};
        }
    }
    template <int Count>
    __device__ Candidate greatest_of_lanes() const {
        const auto greatest = [](unsigned word) {
            return Count == warp_size ? __reduce_max_sync(all_lanes, word)
                                      : max_across(word, Count);
        };
        Candidate best{greatest(high)};
        best.low = greatest(high == best.high ? low : 0);
        best.earliness = greatest(high == best.high && low == best.low ? earliness : 0);
        return best;
    }
    /// It has one barrier, and another must come before the next call.
    __device__ Candidate greatest_of_block() const {
        __shared__ uint3 of_warps[warp_size];
        const Candidate best = greatest_of_lanes<warp_size>();
        if (lane_id() == 0) of_warps[warp_id()] = {best.high, best.low, best.earliness};
        __syncthreads();
        const uint3 words = lane_id() < warp_count() ? of_warps[lane_id()] : uint3{};
        return Candidate{words.x, words.y, words.z}.greatest_of_lanes<warp_size>();
    }
    __device__ int place() const { return int(~earliness); }
};

template <class S>
struct TinyLu {
    Items<Index> pivots;
    Index rows_above;
    Report report;

    __device__ void operator()(Block<S> block, Index item) const {
        const Tiny<S> a(block);
        Index* const chosen = pivots[item].data;
        int info = 0;
        for (int col = 0; col < min(a.rows, a.cols); ++col) {
            int best = col;
#pragma unroll 1
            for (int row = col + 1; row < a.rows; ++row)
                best = abs1(a(row, col)) > abs1(a(best, col)) ? row : best;
            chosen[col] = rows_above + best + 1;
            a.swap_rows(col, best);
            const Pivot<S> pivot(a(col, col));
            if (info == 0 && abs1(pivot.value) == 0) info = col + 1;
#pragma unroll 1
            for (int row = col + 1; row < a.rows; ++row)
                a.subtract_row(row, a(row, col) = pivot.divide(a(row, col)), col, col + 1);
        }
        report(item, info);
    }
};

__device__ inline int after_swap(int place, int one, int other) {
    return place == one ? other : place == other ? one : place;
}

template <class S, int Width>
__global__ void __launch_bounds__(Lanes::smallest_block)
    lu_in_lanes(Items<S> all, Items<Index> pivots, Index rows_above, Report report) {
    __shared__ S finished[Width][Lanes::smallest_block];
    const Lanes lanes(Width, all.count);
    const Block<S> a = all[lanes.unit];
    const int cols = int(a.cols);
    const int steps = int(pivots.rows());
    const bool has_row = lanes.id < a.rows;
    S row[Width];
    load_row<Width>(row, &a(lanes.id, 0), a.col_stride(), has_row ? cols : 0);
    int place = lanes.id;
    int own_pivot = 0;
    int info = 0;
    for_each_column<Width>(cols, cols, [&]<class Active>(Active /*constant*/, int col) {
        const Candidate own = has_row && place >= col
                                  ? Candidate::of(row[0], place * warp_size + lane_id())
                                  : Candidate{};
        const int chosen = own.greatest_of_lanes<Width>().place();
        const int lane = chosen & (warp_size - 1);
        const S pivot = from_lane(row[0], col < steps ? lane : lane_id());
        if (col < steps) {
            if (lanes.id == col) own_pivot = chosen / warp_size;
            if (info == 0 && abs1(pivot) == 0) info = col + 1;
            place = after_swap(place, col, chosen / warp_size);
        }
        const S multiplier = place > col ? Pivot<S>(pivot).divide(row[0]) : S(0);
        finished[col][threadIdx.x] = place > col ? multiplier : row[0];
        eliminate_and_shift<Active::value>(row, multiplier, [&](int k) {
            return from_lane(row[k], col < steps ? lane : lane_id());
        });
    });
    if (!lanes.writes) return;
    for (int col = 0; has_row && col < cols; ++col) a(place, col) = finished[col][threadIdx.x];
    if (lanes.id < steps) pivots[lanes.unit].data[lanes.id] = rows_above + own_pivot + 1;
    if (lanes.id == 0) report(lanes.unit, info);
}

/// Left-looking, so that each panel is written once before the rows go to their places.
template <class S>
__global__ void __launch_bounds__(codelets::FactorItemsLu<float>::most_rows_on_a_gpu)
    lu_in_block(Items<S> all, Items<Index> pivots, Index rows_above, Report report) {
    constexpr int panel = sizeof(S) > sizeof(double) ? 16 : 32;
    __shared__ SharedRow<S, panel> pivot_rows[2];
    const Block<S> a = all[blockIdx.x];
    const int cols = int(a.cols);
    const int steps = int(pivots.rows());
    const Index right = a.col_stride();
    const bool has_row = threadIdx.x < a.rows;
    S* const own = &a(has_row ? threadIdx.x : 0, 0);
    S row[panel];
    int place = int(threadIdx.x);
    int own_pivot = 0;
    int info = 0;
    for (int first = 0; first < cols; first += panel) {
        const int width = min(panel, cols - first);
        const int earlier = min(first, steps);
        load_row<panel>(row, own + first * right, right, has_row ? width : 0);
        S next = own[0];
        S after_next = own[min(1, cols - 1) * right];
        __syncthreads();
#pragma unroll 1
        for (int k = 0; k < earlier; ++k) {
            const S multiplier = next;
            next = after_next;
            after_next = own[min(k + 2, earlier - 1) * right];
            S* const above = pivot_rows[k % 2].at;
            if (place == k) store_row<panel>(row, above, 1, panel);
            __syncthreads();
            if (place <= k) continue;
#pragma unroll
            for (int c = 0; c < panel; ++c) row[c] = minus_product(row[c], multiplier, above[c]);
        }
        const int here = max(0, min(width, steps - first));
        for_each_column<panel>(here, width, [&]<class Active>(Active /*constant*/, int j) {
            const int col = first + j;
            const int chosen =
                (has_row && place >= col ? Candidate::of(row[0], place) : Candidate{})
                    .greatest_of_block()
                    .place();
            S* const above = pivot_rows[0].at;
            place = after_swap(place, col, chosen);
            if (place == col) store_row<Active::value>(row, above, 1, Active::value);
            __syncthreads();
            if (threadIdx.x == col) own_pivot = chosen;
            if (info == 0 && abs1(above[0]) == 0) info = col + 1;
            const S multiplier = place > col ? Pivot<S>(above[0]).divide(row[0]) : S(0);
            if (has_row) own[col * right] = place > col ? multiplier : row[0];
            eliminate_and_shift<Active::value>(row, multiplier, [&](int k) { return above[k]; });
        });
        store_row<panel>(row, own + (first + here) * right, right, has_row ? width - here : 0);
    }
    const bool moves = has_row && place != threadIdx.x;
    for (int first = 0; first < cols; first += panel) {
        load_row<panel>(row, own + first * right, right, moves ? cols - first : 0);
        __syncthreads();
        store_row<panel>(row, &a(place, first), right, moves ? cols - first : 0);
    }
    if (threadIdx.x < steps) pivots[blockIdx.x].data[threadIdx.x] = rows_above + own_pivot + 1;
    if (threadIdx.x == 0) report(blockIdx.x, info);
}

/// For a panel with more rows than a block has threads.
template <class S>
__global__ void lu_of_tall_panel(Items<S> all, Items<Index> pivots, Index rows_above,
                                 Report report) {
    __shared__ S above[codelets::FactorItemsLu<float>::panel];
    const Block<S> a = all[blockIdx.x];
    int info = 0;
    for (int col = 0; col < a.cols; ++col) {
        int best = col + int(threadIdx.x);
        for (int row = best + int(blockDim.x); row < a.rows; row += int(blockDim.x)) {
            if (abs1(a(row, col)) > abs1(a(best, col))) best = row;
        }
        const int chosen = (best < a.rows ? Candidate::of(a(best, col), best) : Candidate{})
                               .greatest_of_block()
                               .place();
        if (threadIdx.x < a.cols) {
            above[threadIdx.x] = a(chosen, threadIdx.x);
            a(chosen, threadIdx.x) = a(col, threadIdx.x);
            a(col, threadIdx.x) = above[threadIdx.x];
        }
        __syncthreads();
        if (threadIdx.x == 0) pivots[blockIdx.x].data[col] = rows_above + chosen + 1;
        if (info == 0 && abs1(above[col]) == 0) info = col + 1;
        for (int row = col + 1 + int(threadIdx.x); row < a.rows; row += int(blockDim.x)) {
            const S multiplier = a(row, col) = Pivot<S>(above[col]).divide(a(row, col));
            for (int k = col + 1; k < a.cols; k += 8) {
                S part[8];
                load_row<8>(part, &a(row, k), a.col_stride(), int(a.cols) - k);
#pragma unroll
                for (int c = 0; c < 8; ++c)
                    part[c] =
                        minus_product(part[c], multiplier, above[min(k + c, int(a.cols) - 1)]);
                store_row<8>(part, &a(row, k), a.col_stride(), int(a.cols) - k);
            }
        }
    }
    if (threadIdx.x == 0) report(blockIdx.x, info);
}

constexpr int most_cholesky_lanes = 256;

/// Left-looking. The lanes take a panel's rows in turns, and the first turn has its diagonal block,
/// whose columns it shares before they are scaled.
template <class S, int Width>
__global__ void __launch_bounds__(most_cholesky_lanes, sizeof(S) > sizeof(double) ? 1 : 2)
    cholesky_in_lanes(Items<S> all, Report report, int lane_count) {
    constexpr bool has_panels = Width == warp_size;
    const Lanes lanes(has_panels ? lane_count : Width, all.count);
    const Block<S> a = all[lanes.unit];
    const int order = int(a.rows);
    const Index right = a.col_stride();
    auto* const columns = dynamic_shared<SharedRow<S, Width>>() + lanes.group * Width;
    auto* const earlier = columns + Width;
    int info = 0;
    for (int first = 0; first < order; first += Width) {
        const int width = min(Width, order - first);
        for (int top = first; top < order; top += lanes.count) {
            const int place = top + lanes.id;
            const bool has_row = place < order;
            S* const own = &a(min(place, order - 1), 0);
            S row[Width];
            load_row<Width>(row, own + first * right, right,
                            has_row ? min(width, place - first + 1) : 0);
            for (int left = 0; has_panels && left < first; left += Width) {
                lanes.sync();
                const Block<S> beside = a.sub(first, left, width, Width);
                for_each_entry(lanes, beside,
                               [&](int c, int k) { earlier[k].at[c] = conjugated(beside(c, k)); });
                lanes.sync();
#pragma unroll 1
                for (int k = 0; has_row && k < Width; k += 8) {
                    S multipliers[8];
                    load_row<8>(multipliers, own + (left + k) * right, right, 8);
#pragma unroll
                    for (int step = 0; step < 8; ++step) {
#pragma unroll
                        for (int c = 0; c < Width; ++c)
                            row[c] =
                                minus_product(row[c], multipliers[step], earlier[k + step].at[c]);
                    }
                }
            }
            for_each_column<Width>(width, width, [&]<class Active>(Active /*constant*/, int j) {
                const int col = first + j;
                S* const column = columns[j].at;
                if (top == first && lanes.id >= j && lanes.id < Width)
                    column[lanes.id - j] = row[0];
                if (top == first) lanes.sync();
                if (!has_row || place < col) return;
                const auto pivot = real_part(column[0]);
                const auto root = sqrt(pivot);
                const auto reciprocal = 1 / root;
                const S entry = place == col ? S(root) : scaled(row[0], reciprocal);
                if (info == 0 && !(pivot > 0)) info = col + 1;
                if (lanes.writes && (info == 0 || col + 1 < info)) own[col * right] = entry;
                if (lanes.writes && place == col && col + 1 == info) own[col * right] = S(pivot);
                eliminate_and_shift<Active::value>(row, scaled(entry, reciprocal),
                                                   [&](int k) { return conjugated(column[k]); });
            });
        }
        // All learn of a failure, and not only those with rows below it.
        for (int j = 0; j < width && info == 0; ++j)
            info = real_part(columns[j].at[0]) > 0 ? 0 : first + j + 1;
        if (info != 0) break;
    }
    if (lanes.writes && lanes.id == 0) report(lanes.unit, info);
}

}  // namespace
}  // namespace inlay::kernel

namespace inlay::codelets {

template <class T>
void FactorItemsLu<T>::cuda(BatchWorker on, Items<T> a, Items<Index> pivots) const {
    using namespace kernel;
    using S = Native<T>;
    const auto with = [&](auto function, Launch how) {
        launch(*on.stream, function, how, on_device(a), pivots, rows_above, on.report);
    };
    if (is_tiny(a.shape()))
        return for_each_tiny_item(*on.stream, a, TinyLu<S>{pivots, rows_above, on.report});
    if (a.empty()) a = a.sub(0, 0, 0, 0);
    if (const Index longer = std::max(a.rows(), a.cols()); longer <= largest_in_registers) {
        const int lanes = std::max(8, Lanes::for_rows(longer, warp_size));
        return with(lanes == 8    ? lu_in_lanes<S, 8>
                    : lanes == 16 ? lu_in_lanes<S, 16>
                                  : lu_in_lanes<S, 32>,
                    Lanes::launch(lanes, a.count));
    }
    with(a.rows() <= most_rows_on_a_gpu ? lu_in_block<S> : lu_of_tall_panel<S>,
         {a.count, int(std::min(most_rows_on_a_gpu, round_up(a.rows(), warp_size)))});
}

template <class T>
void FactorItemsCholesky<T>::cuda(BatchWorker on, Items<T> a) const {
    using namespace kernel;
    using S = Native<T>;
    const int lanes = std::max(8, Lanes::for_rows(a.rows(), most_cholesky_lanes));
    const auto with_width = [&]<int Width>() {
        const std::size_t square = Width * sizeof(SharedRow<S, Width>);
        launch(*on.stream, cholesky_in_lanes<S, Width>,
               Lanes::launch(lanes, a.count, a.rows() > Width ? 2 * square : square), on_device(a),
               on.report, lanes);
    };
    lanes == 8    ? with_width.template operator()<8>()
    : lanes == 16 ? with_width.template operator()<16>()
                  : with_width.template operator()<32>();
}

INLAY_INSTANTIATE(FactorItemsLu);
INLAY_INSTANTIATE(FactorItemsCholesky);

}  // namespace inlay::codelets
