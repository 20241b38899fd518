#pragma once
// Substitution in one kernel. A block takes a few columns of B, and each of its warps keeps a
// *band* of 32 rows in registers. The warps solve for their bands in turn, a lane to a column, and
// those below subtract each band's product as soon as it is known.

#include "codelets/blas/band.cuh"

namespace inlay::kernel::bands {

/// A block has so many columns for throughput, or 8 for latency.
template <class S>
constexpr int most_cols = std::is_floating_point_v<S> ? 32 : 16;

/// X = inverse(A) B, for a lower triangle A. X may be B.
template <class S>
struct System {
    Strided<const S> a;
    Strided<const S> b;
    Strided<S> x;
    int order;
    Index cols;
    bool unit;
};

/// Unlike `__syncthreads`, it lets the warps meet from different lines.
__device__ inline void meet() {
    __barrier_sync(0);
}

/// It does nothing if `*needed` is 0. Each warp has a Square of dynamic shared memory.
template <class S, int Cols>
__global__ void __launch_bounds__(most_warps<S>* warp_size, Cols == 8 ? 2 : 1)
    solve(System<S> system, const S* needed) {
    if (needed != nullptr && abs1(*needed) == 0) return;
    extern __shared__ __align__(16) std::uint8_t room_for_squares[];
    __shared__ __align__(16) Unknowns<S, Cols>
        known[2];  // one is read while the next is solved for
    Square<S>& square = reinterpret_cast<Square<S>*>(room_for_squares)[warp_id()];
    const Index first_col = Index(blockIdx.x) * Cols;
    system.b.first += first_col * system.b.right;
    system.x.first += first_col * system.x.right;
    const int cols = int(min(Index{Cols}, system.cols - first_col));
    constexpr int depth = std::is_floating_point_v<S> ? side : side / 2;
    const int bands = (system.order + side - 1) / side;

    for (int first = 0; first < bands; first += warp_count()) {
        const int end = min(bands, first + warp_count());
        const int own = first + warp_id();
        const int top = own * side;
        Band<S, Cols> band;
        band.load(system.b, top, 0, system.order, cols);
        const bool multiplies = stage<false>(square, system.a, top, system.order, system.unit);

        for (int step = 0; step < min(own, end); ++step) {
            const auto load = [&](auto& part, int from) {
                part.load(system.a, top, step * side + from, system.order, system.order);
            };
            band.template subtract<depth>(load, known[step % 2], [&] {
                // A band of an earlier round has to be read back.
                for (int i = int(threadIdx.x); step < first && i < side * Cols;
                     i += int(blockDim.x)) {
                    const int col = i / side;
                    known[step % 2][i % side][col] =
                        col < cols ? system.x(step * side + i % side, col) : S(0);
                }
                meet();
            });
        }
        if (own < end) {
            Unknowns<S, Cols>& solved = known[own % 2];
            band.copy_to(solved);
            __syncwarp();
            if (lane_id() < Cols) substitute(square, solved, system.unit, multiplies);
            __syncwarp();
            meet();
            band.for_each_in(system.x, top, 0, system.order, cols,
                             [&](const S& /*entry*/, int row, int col, S* address) {
                                 *address = solved[row][col];
                             });
        }
        for (int step = own + 1; step < end; ++step) meet();
        meet();
    }
}

}  // namespace inlay::kernel::bands
