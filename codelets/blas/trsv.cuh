#pragma once
// A triangular solve for a few columns, in one kernel that reads the triangle at the memory's rate.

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
    /// Calls `work(divide)`, where that has no choice to make.
    template <class Work>
    __device__ void with_its_case(Work work) const {
        if (unit_) return work([](S value) { return value; });
        if (multiply_) return work([&](S value) { return value * reciprocal_; });
        work([&](S value) { return divided_slowly(value, diagonal_); });
    }

private:
    S diagonal_;
    S reciprocal_;
    bool unit_;
    bool multiply_;
};

// Unknowns are posted in memory whose bits start as ones, which is a NaN. Each is thus its own
// flag, and reaches the next band in one trip.

template <class R>
using Bits = std::conditional_t<sizeof(R) == 8, long long, int>;

template <class R>
__device__ void post(R& place, R value) {
    Bits<R> bits;
    memcpy(&bits, &value, sizeof bits);
    *reinterpret_cast<volatile Bits<R>*>(&place) = bits == -1 ? -2 : bits;
}
template <class R>
__device__ void post(Pair<R>& place, Pair<R> value) {
    post(place.re, value.re);
    post(place.im, value.im);
}

/// Both parts of a complex one are read at once, which saves a trip.
template <class S>
__device__ S awaited(const S& place) {
    using Word = Bits<decltype(real_part(place))>;
    constexpr int count = int(sizeof(S)) / int(sizeof(Word));
    Word words[count];
    do {
#pragma unroll
        for (int i = 0; i < count; ++i)
            words[i] = reinterpret_cast<const volatile Word*>(&place)[i];
    } while (words[0] == -1 || words[count - 1] == -1);
    S value;
    memcpy(&value, words, sizeof value);
    return value;
}

/// A block solves for a band of 32 rows in one column. Its warps share the squares to the left of
/// the diagonal, and each has its next square in registers by the time that square's unknowns are
/// known. Bands are dealt in the order that blocks start, so none waits for one that cannot run.
/// Their count follows the last of `posted`.
template <class S>
__global__ void __launch_bounds__(warps* warp_size)
    solve(Block<const S> a, Block<S> x, Order at, bool unit, S* posted) {
    __shared__ int dealt;
    __shared__ S sums[warps][warp_size];
    __shared__ S corner[warp_size][warp_size];
    if (threadIdx.x == 0)
        dealt = atomicAdd(reinterpret_cast<int*>(posted + x.cols * at.size), 1) + 1;
    __syncthreads();
    const int band = dealt / int(x.cols);
    const int col = dealt % int(x.cols);
    posted += Index{col} * at.size;
    const int lane = lane_id();
    const int top = band * warp_size;
    const int row = min(top + lane, at.size - 1);
    for (int k = warp_id(); k < warp_size; k += warps)
        corner[k][lane] = top + k <= row ? a(at(row), at(top + k)) : S(0);
    __syncthreads();
    const Divider<S> finished(unit || top + lane >= at.size ? S(1) : corner[lane][lane], unit);

    S sum = warp_id() == 0 ? x(at(row), col) : S(0);
    for (int square = warp_id(); square < band; square += warps) {
        S entries[warp_size];
#pragma unroll
        for (int k = 0; k < warp_size; ++k) entries[k] = a(at(row), at(square * warp_size + k));
        const S known = awaited(posted[square * warp_size + lane]);
        S parts[4] = {sum, S(0), S(0), S(0)};  // so that no product waits for the last
#pragma unroll
        for (int k = 0; k < warp_size; ++k)
            parts[k % 4] = minus_product(parts[k % 4], entries[k], from_lane(known, k));
        sum = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    }
    sums[warp_id()][lane] = sum;
    __syncthreads();
    if (warp_id() != 0) return;

    for (int warp = 1; warp < warps; ++warp) sum = sum + sums[warp][lane];
    finished.with_its_case([&](auto divide) {
#pragma unroll
        for (int k = 0; k < warp_size - 1; ++k) {
            const S next = minus_product(sum, corner[k][lane], from_lane(divide(sum), k));
            sum = lane > k ? next : sum;
        }
        sum = divide(sum);
    });
    if (top + lane >= at.size) return;
    post(posted[row], sum);
    x(at(row), col) = sum;
}

}  // namespace inlay::kernel::trsv
