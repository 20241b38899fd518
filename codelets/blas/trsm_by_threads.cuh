#pragma once
// Substitution with a small triangle, for so many columns that each can have one thread.

#include "codelets/blas/trsv.cuh"

namespace inlay::kernel::by_threads {

constexpr int threads = 128;

/// A thread holds a band of 32 unknowns in registers. The triangle passes through shared memory,
/// one square at a time. There are few threads, so each asks for all of a step's entries at once.
template <class S>
__global__ void __launch_bounds__(threads)
    solve(Block<const S> a, Block<S> b, trsv::Order at, bool unit) {
    __shared__ __align__(16) S square[side][side + 16 / sizeof(S)];  // column first
    __shared__ S reciprocals[side];
    const bool owns_column = global_thread() < b.cols;
    S* const column = &b(at(0), owns_column ? global_thread() : 0);
    const Index stride = at.backwards ? -b.row_stride() : b.row_stride();
    const int last = at.size - 1;

    const auto load = [&](S(&band)[side], int first) {
#pragma unroll
        for (int i = 0; i < side; ++i) band[i] = column[min(first + i, last) * stride];
    };
    // Beyond the triangle's end it has the identity's entries.
    const auto stage = [&](int first_row, int first_col) {
        constexpr int count = side * side / threads;
        const auto place = [&](int entry) {
            const int line = entry * (threads / warp_size) + warp_id();
            return a.row_major ? make_int2(line, lane_id()) : make_int2(lane_id(), line);
        };
        S loaded[count];
#pragma unroll
        for (int entry = 0; entry < count; ++entry) {
            const int row = min(first_row + place(entry).x, last);
            loaded[entry] = a(at(row), at(min(first_col + place(entry).y, row)));
        }
        __syncthreads();
#pragma unroll
        for (int entry = 0; entry < count; ++entry) {
            const auto [i, k] = place(entry);
            const bool on_diagonal = first_row + i == first_col + k;
            const bool is_used = first_row + i <= last && !(unit && on_diagonal);
            square[k][i] = is_used ? loaded[entry] : S(on_diagonal ? 1 : 0);
        }
        __syncthreads();
    };

    for (int first = 0; first < at.size; first += side) {
        S x[side];
        load(x, first);
        for (int earlier = 0; earlier < first; earlier += side) {
            S known[side];
            load(known, earlier);
            stage(first, earlier);
#pragma unroll
            for (int k = 0; k < side; ++k) {
#pragma unroll
                for (int i = 0; i < side; ++i) x[i] = minus_product(x[i], square[k][i], known[k]);
            }
        }
        stage(first, first);
        const S diagonal = square[lane_id()][lane_id()];
        if (warp_id() == 0) reciprocals[lane_id()] = S(1) / diagonal;
        const bool multiplies = __syncthreads_and(has_reciprocal(abs1(diagonal))) != 0;
        if (!owns_column) continue;
        if (multiplies) {
#pragma unroll
            for (int k = 0; k < side; ++k) {
                if (!unit) x[k] = x[k] * reciprocals[k];
#pragma unroll
                for (int i = k + 1; i < side; ++i) x[i] = minus_product(x[i], square[k][i], x[k]);
            }
        }
#pragma unroll
        for (int i = 0; i < side; ++i) {
            if (first + i <= last) column[(first + i) * stride] = x[i];
        }
        for (int k = 0; !multiplies && k < min(side, at.size - first); ++k) {
            S& unknown = column[(first + k) * stride];
            for (int j = 0; j < k; ++j)
                unknown = minus_product(unknown, square[j][k], column[(first + j) * stride]);
            unknown = divided_slowly(unknown, square[k][k]);
        }
    }
}

}  // namespace inlay::kernel::by_threads
