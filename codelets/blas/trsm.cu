#include "codelets/blas/trsm.hpp"
#include "codelets/blas/trsm_by_threads.cuh"
#include "codelets/blas/trsv.cuh"
#include "codelets/vendor/cublas.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr int warps = 8;

/// The rows that a warp holds at once, in runs of one to a lane.
template <class S>
constexpr int runs = sizeof(S) > 8 ? 2 : 4;

using trsv::Order;

/// 32 columns of the triangle, in the rows that the warps hold. Column first, then row.
template <class S>
using Slice = S[side][runs<S> * side + 1];

template <class S>
__device__ void stage(Slice<S>& slice, Block<const S> a, Order at, int first_row, int first_col) {
    constexpr int count = runs<S> * side / warps;
    const auto place = [&](int load) {
        const int line = load * warps + warp_id();
        return a.row_major ? make_int2(line, lane_id())
                           : make_int2(line / side * side + lane_id(), line % side);
    };
    S loaded[count];
#pragma unroll
    for (int load = 0; load < count; ++load) {
        const int row = first_row + place(load).x;
        const int col = first_col + place(load).y;
        loaded[load] = row < at.size && col <= row ? a(at(row), at(col)) : S(0);
    }
    __syncthreads();
#pragma unroll
    for (int load = 0; load < count; ++load) slice[place(load).y][place(load).x] = loaded[load];
    __syncthreads();
}

/// Each warp takes `Cols` columns through the triangle, with their unknowns in registers.
template <class S, int Cols>
__global__ void __launch_bounds__(warps* warp_size)
    substitute(Block<const S> a, Block<const S> source, Block<S> b, Order at, bool unit,
               const S* needed) {
    if (needed != nullptr && abs1(*needed) == 0) return;
    __shared__ Slice<S> slice;
    const int lane = lane_id();
    const Index first_col = (Index(blockIdx.x) * warps + warp_id()) * Cols;
    const auto each_entry = [&](int row, auto visit) {
#pragma unroll
        for (int c = 0; c < Cols; ++c) {
            if (row < at.size && first_col + c < b.cols) visit(c, at(row), first_col + c);
        }
    };
    for (int first = 0; first < at.size; first += runs<S> * side) {
        S x[runs<S>][Cols] = {};
        const auto subtract = [&](int k, const S(&known)[Cols], int first_run, int first_lane) {
#pragma unroll
            for (int run = 0; run < runs<S>; ++run) {
                if (run < first_run || (run == first_run && lane < first_lane)) continue;
                const S entry = slice[k][run * side + lane];
#pragma unroll
                for (int c = 0; c < Cols; ++c)
                    x[run][c] = minus_product(x[run][c], entry, known[c]);
            }
        };
#pragma unroll
        for (int run = 0; run < runs<S>; ++run) {
            each_entry(first + run * side + lane,
                       [&](int c, int row, Index col) { x[run][c] = source(row, col); });
        }
        for (int earlier = 0; earlier < first; earlier += side) {
            S solved[Cols] = {};
            each_entry(earlier + lane, [&](int c, int row, Index col) { solved[c] = b(row, col); });
            stage<S>(slice, a, at, first, earlier);
            for (int k = 0; k < side; ++k) {
                S known[Cols];
#pragma unroll
                for (int c = 0; c < Cols; ++c) known[c] = from_lane(solved[c], k);
                subtract(k, known, 0, 0);
            }
        }
#pragma unroll
        for (int run = 0; run < runs<S>; ++run) {
            const int top = first + run * side;
            if (top >= at.size) break;
            stage<S>(slice, a, at, first, top);
            const trsv::Divider<S> finished(
                unit || top + lane >= at.size ? S(1) : slice[lane][run * side + lane], unit);
#pragma unroll 4
            for (int k = 0; k < min(side, at.size - top); ++k) {
                S known[Cols];
#pragma unroll
                for (int c = 0; c < Cols; ++c) known[c] = from_lane(finished(x[run][c]), k);
                subtract(k, known, run, k + 1);
            }
            each_entry(top + lane,
                       [&](int c, int row, Index col) { b(row, col) = finished(x[run][c]); });
        }
    }
}

}  // namespace

template <class T>
void Trsm<T>::cuda_if(gpu::Stream& stream, const T* needed, Block<const T> a, Block<const T> source,
                      Block<T> b) const {
    using S = Native<T>;
    // One column to a warp has the least latency, and several the most throughput.
    const int cols = b.cols > 2 * warps * stream.multiprocessors() ? 4 : 1;
    launch(stream, cols == 1 ? substitute<S, 1> : substitute<S, 4>,
           {ceil_div(b.cols, warps * cols), warps * warp_size}, on_device(a), on_device(source),
           on_device(b), Order{narrow(a.rows), triangle == Triangle::upper},
           diagonal == Diagonal::unit, reinterpret_cast<const Native<T>*>(needed));
}

template <class T>
void Trsm<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<T> b) const {
    if (b.cols <= few_columns && a.rows > runs<T> * side) {
        const std::size_t bytes = (a.rows * b.cols + 1) * sizeof(T);
        auto* const posted = static_cast<Native<T>*>(stream.scratch(bytes));
        gpu::check(cudaMemsetAsync(posted, 0xff, bytes, stream.handle()), "clearing GPU memory");
        return launch(stream, trsv::solve<Native<T>>,
                      {ceil_div(a.rows, warp_size) * b.cols, trsv::warps * warp_size}, on_device(a),
                      on_device(b), Order{narrow(a.rows), triangle == Triangle::upper},
                      diagonal == Diagonal::unit, posted);
    }
    using S = Native<T>;
    const auto solve_leaf = [&](Block<const T> small, Block<T> rhs) {
        if constexpr (by_threads::takes<S>) {
            constexpr int threads = by_threads::warps * warp_size;
            constexpr Index least_threads = is_complex<T> ? threads : warp_size;
            if (rhs.cols >= least_threads * stream.multiprocessors()) {
                return launch(
                    stream,
                    rhs.row_major ? by_threads::solve<S, true> : by_threads::solve<S, false>,
                    {ceil_div(rhs.cols, threads), threads}, on_device(small), on_device(rhs),
                    Order{narrow(small.rows), triangle == Triangle::upper},
                    diagonal == Diagonal::unit);
            }
        }
        cuda_if(stream, nullptr, small, rhs, rhs);
    };
    // With few columns, launching the kernels costs more than what a GEMM would save.
    constexpr Index few = 1024;
    solve_by_halves(triangle, (b.cols <= few ? 2 : 1) * runs<T> * side, a, b, solve_leaf,
                    [&](Block<const T> off, Block<const T> x, Block<T> rhs) {
                        cublas::gemm(stream, T(-1), off, x, T(1), rhs, math);
                    });
}

INLAY_INSTANTIATE(Trsm);

}  // namespace inlay::codelets
