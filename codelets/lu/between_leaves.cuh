#pragma once
// How a kernel that factors two leaves applies the first to the second. Between two kernels, the
// updates beside the panel would take its multiprocessors.

#include "codelets/blas/band.cuh"

namespace inlay::kernel::panel {

/// A has both leaves' columns, from the first's diagonal down. Each block solves for the rows of U,
/// and each warp updates the rows that it is about to hold.
template <class S>
__device__ __forceinline__ void apply_first_leaf(bands::Strided<S> a, int rows, int cols,
                                                 bands::Unknowns<S, side>* room) {
    alignas(16) __shared__ bands::Square<S> square;
    bands::Unknowns<S, side>& upper = *room;
    a.down = 1;  // as it is, but now known to the compiler
    if (warp_id() == 0) bands::stage<false>(square, a, 0, side, true);
    if (warp_id() == 1) {
        bands::for_each_line(a, 0, side, [&](int row, int col, const S* address) {
            upper[row][col] = side + col < cols ? *address : S(0);
        });
    }
    __syncthreads();
    if (warp_id() == 0) bands::substitute(square, upper, true, true);
    const int top = side + int(global_thread()) - lane_id();
    bands::Band<S, side> band;
    band.load(a, top, side, rows, cols);
    band.template subtract<side / 2>(
        [&](auto& part, int first) { part.load(a, top, first, rows, side); }, upper,
        [] { __syncthreads(); });
    band.for_each_in(
        a, top, side, rows, cols,
        [](const S& entry, int /*row*/, int /*col*/, S* address) { *address = entry; });
    __syncwarp();
}

}  // namespace inlay::kernel::panel
