#pragma once
// A triangular solve for one column, in one kernel that reads the triangle at the memory's rate.

#include "codelets/vendor/kernel.cuh"

namespace inlay::kernel::trsv {

constexpr int warps = 8;

/// An upper triangle is a lower one read backwards.
struct Order {
    int size;
    bool backwards;
    __device__ int operator()(int step) const { return backwards ? size - 1 - step : step; }
};

/// Divides by a lane's diagonal entry. Multiplying keeps the division's latency out of the chain,
/// where that is safe for the whole warp.
template <class S>
class Divider {
public:
    __device__ Divider(S diagonal, bool unit)
        : diagonal_(diagonal),
          reciprocal_(unit ? S(1) : S(1) / diagonal),
          unit_(unit),
          multiply_(__all_sync(all_lanes, has_reciprocal(abs1(diagonal)))) {}
    __device__ S operator()(S value) const {
        if (unit_) return value;
        return multiply_ ? value * reciprocal_ : divided_slowly(value, diagonal_);
    }

private:
    S diagonal_;
    S reciprocal_;
    bool unit_;
    bool multiply_;
};

/// It starts as zeros. Bands are dealt in the order that blocks start, so none waits for one
/// that cannot run.
struct Progress {
    int dealt;
    int solved;
};

/// A block solves for a band of 32 rows. Its warps share the squares to the left of the diagonal,
/// and each has its next square in registers by the time that square's unknowns are known.
template <class S>
__global__ void __launch_bounds__(warps* warp_size)
    solve(Block<const S> a, Block<S> x, Order at, bool unit, Progress* progress) {
    __shared__ int dealt;
    __shared__ S sums[warps][warp_size];
    __shared__ S corner[warp_size][warp_size];
    if (threadIdx.x == 0) dealt = atomicAdd(&progress->dealt, 1);
    __syncthreads();
    const int band = dealt;
    const int lane = lane_id();
    const int top = band * warp_size;
    const int row = min(top + lane, at.size - 1);
    for (int k = warp_id(); k < warp_size; k += warps)
        corner[k][lane] = top + k <= row ? a(at(row), at(top + k)) : S(0);

    S sum = warp_id() == 0 ? x(at(row), 0) : S(0);
    for (int square = warp_id(); square < band; square += warps) {
        S entries[warp_size];
#pragma unroll
        for (int k = 0; k < warp_size; ++k) entries[k] = a(at(row), at(square * warp_size + k));
        while (static_cast<volatile Progress*>(progress)->solved <= square) {
        }
        __threadfence();
        const S known = x(at(square * warp_size + lane), 0);
#pragma unroll
        for (int k = 0; k < warp_size; ++k)
            sum = minus_product(sum, entries[k], from_lane(known, k));
    }
    sums[warp_id()][lane] = sum;
    __syncthreads();
    if (warp_id() != 0) return;

    for (int warp = 1; warp < warps; ++warp) sum = sum + sums[warp][lane];
    const Divider<S> finished(unit || top + lane >= at.size ? S(1) : corner[lane][lane], unit);
#pragma unroll 8
    for (int k = 0; k < warp_size; ++k) {
        const S known = from_lane(finished(sum), k);
        if (lane > k) sum = minus_product(sum, corner[k][lane], known);
    }
    if (top + lane < at.size) x(at(row), 0) = finished(sum);
    __threadfence();
    __syncwarp();
    if (lane == 0) static_cast<volatile Progress*>(progress)->solved = band + 1;
}

}  // namespace inlay::kernel::trsv
