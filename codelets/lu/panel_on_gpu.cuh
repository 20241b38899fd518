#pragma once
// What the local and the spread panel share on a GPU: all but their leaves.

#include "codelets/blas/trsm.hpp"
#include "codelets/lu/factor_panel.hpp"
#include "codelets/vendor/cublas.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::kernel::panel {

template <class R>
__device__ R reciprocal_of(R pivot) {
    return 1 / pivot;
}
/// Smith's way, with one division fewer in the chain of a column.
template <class R>
__device__ Pair<R> reciprocal_of(Pair<R> pivot) {
    const bool mostly_real = fabs(pivot.re) >= fabs(pivot.im);
    const R larger = mostly_real ? pivot.re : pivot.im;
    const R smaller = mostly_real ? pivot.im : pivot.re;
    const R ratio = smaller / larger;
    const R scale = 1 / fma(smaller, ratio, larger);
    return mostly_real ? Pair<R>(scale, -ratio * scale) : Pair<R>(ratio * scale, -scale);
}

template <class S>
__device__ S divided(S value, S pivot, S reciprocal) {
    if (has_reciprocal(abs1(pivot))) return value * reciprocal;
    return abs1(pivot) != 0 ? divided_slowly(value, pivot) : value;
}

template <class Int>
__global__ void resolve_swaps(codelets::Pivots<Int> pivots) {
    extern __shared__ int rows[];
    for (int t = int(threadIdx.x); t < pivots.count(); t += int(blockDim.x))
        rows[t] = pivots.row(t);
    __syncthreads();
    if (global_thread() < pivots.count()) pivots.resolve(int(global_thread()), rows);
}

/// `factor_leaf` is as for `factor_by_halves`, and may keep the stream's scratch memory from one
/// leaf to the next: nothing else here asks for it.
template <class T, class Leaf>
void factor_on_gpu(gpu::Stream& stream, Block<T> panel, codelets::Pivots<int> pivots, Math math,
                   Index leaf_width, const Leaf& factor_leaf,
                   const codelets::AfterSolve<T>& after_solve = {}) {
    zero(stream, &pivots.first_zero(), sizeof(int));
    codelets::factor_by_halves(
        panel, 0, panel.cols, leaf_width, factor_leaf,
        [&](Block<const T> lower, Block<T> upper) {
            // For a few columns, the usual solver would take the scratch memory.
            const codelets::Trsm<T> trsm{Triangle::lower, Diagonal::unit};
            upper.cols > codelets::Trsm<T>::few_columns
                ? trsm.cuda(stream, lower, upper)
                : trsm.cuda_if(stream, nullptr, lower, upper, upper);
            if (after_solve) after_solve(upper);
        },
        [&](Block<const T> a, Block<const T> b, Block<T> c) {
            cublas::gemm(stream, T(-1), a, b, T(1), c, math);
        });
    constexpr int threads = 128;
    launch(stream, resolve_swaps<int>,
           {ceil_div(panel.cols, threads), threads, panel.cols * sizeof(int)}, pivots);
}

}  // namespace inlay::kernel::panel
