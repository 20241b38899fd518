#pragma once
// Substitution with a small triangle, for so many columns that each can have one thread.

#include "codelets/blas/trsv.cuh"

namespace inlay::kernel::by_threads {

constexpr int threads = 128;

/// A thread holds a band of 32 unknowns in registers, and the band's rows of the triangle are in
/// shared memory. `Largest` is the greatest order.
template <class S, int Largest>
__global__ void __launch_bounds__(threads)
    solve(Block<const S> a, Block<S> b, trsv::Order at, bool unit) {
    __shared__ __align__(16) S band[Largest][side + 16 / sizeof(S)];  // column first
    __shared__ S reciprocals[side];
    const Index col = min(global_thread(), b.cols - 1);
    const bool owns_column = global_thread() < b.cols;
    for (int first = 0; first < at.size; first += side) {
        S x[side];
#pragma unroll
        for (int i = 0; i < side; ++i) x[i] = first + i < at.size ? b(at(first + i), col) : S(0);
        __syncthreads();
        const int width = first + side;
#pragma unroll 8
        for (int entry = int(threadIdx.x); entry < width * side; entry += threads) {
            const int i = a.row_major ? entry / width : entry % side;
            const int k = a.row_major ? entry % width : entry / side;
            const int row = first + i;
            const bool is_read = row < at.size && (k < row || (k == row && !unit));
            band[k][i] = is_read ? a(at(row), at(k)) : S(k == row ? 1 : 0);
        }
        __syncthreads();
        const S diagonal = band[first + lane_id()][lane_id()];
        if (warp_id() == 0) reciprocals[lane_id()] = S(1) / diagonal;
        const bool multiplies = __syncthreads_and(has_reciprocal(abs1(diagonal))) != 0;
        if (!owns_column) continue;
#pragma unroll 8
        for (int k = 0; k < first; ++k) {
            const S known = b(at(k), col);
#pragma unroll
            for (int i = 0; i < side; ++i) x[i] = minus_product(x[i], band[k][i], known);
        }
#pragma unroll
        for (int k = 0; k < side; ++k) {
            if (!unit)
                x[k] =
                    multiplies ? x[k] * reciprocals[k] : divided_slowly(x[k], band[first + k][k]);
#pragma unroll
            for (int i = k + 1; i < side; ++i) x[i] = minus_product(x[i], band[first + k][i], x[k]);
            if (first + k < at.size) b(at(first + k), col) = x[k];
        }
    }
}

}  // namespace inlay::kernel::by_threads
