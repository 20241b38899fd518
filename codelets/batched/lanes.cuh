#pragma once
// How a GPU's threads divide a batch. A small item has some lanes of a warp, and a larger one has a
// block.

#include <bit>

#include "codelets/batched/items.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::kernel {

using codelets::Items;
using codelets::Report;

template <class T>
Items<Native<T>> on_device(Items<T> items) {
    return items.template as<Native<T>>();
}

/// The threads that work together on one unit of work: a power of two of lanes in a warp, or a
/// block.
struct Lanes {
    static constexpr int fewest = 4;
    static constexpr int smallest_block = 64;

    __device__ Lanes(int lanes, Index units)
        : count(lanes), id(int(threadIdx.x % lanes)), group(int(threadIdx.x / lanes)) {
        const Index own = Index(blockIdx.x) * (blockDim.x / lanes) + group;
        unit = own < units ? own : units - 1;
        writes = own < units;
    }
    __device__ void sync() const { count > warp_size ? __syncthreads() : __syncwarp(); }

    /// With a thread for each row, up to `most`.
    static int for_rows(Index rows, Index most) {
        if (rows > warp_size) return int(std::min(most, round_up(rows, warp_size)));
        return int(std::bit_ceil(unsigned(std::max<Index>(fewest, rows))));
    }
    static Launch launch(int lanes, Index units, std::size_t shared_bytes_each = 0) {
        const int groups = std::max(1, smallest_block / lanes);
        return {ceil_div(units, groups), groups * lanes, groups * shared_bytes_each};
    }

    int count;
    int id;
    int group;  ///< In its block.
    Index unit;
    /// Lanes past the last unit repeat it, so that all of a warp meet at each barrier.
    bool writes;
};

/// In shared memory, aligned for the widest loads and padded against conflicts.
template <class S, int Width>
struct alignas(Width > 1 ? 16 : sizeof(S)) SharedRow {
    S at[Width > 1 ? Width + 16 / sizeof(S) : 1];
};

template <class Element>
__device__ Element* dynamic_shared() {
    extern __shared__ uint4 all_shared[];
    return reinterpret_cast<Element*>(all_shared);
}

/// All of a warp must call it. Each aligned run of so many lanes gets its own result.
template <class V, class Combine>
__device__ V across_lanes(V value, int lanes, Combine combine) {
    for (int distance = 1; distance < lanes; distance *= 2)
        value = combine(value, from_lane(value, lane_id() ^ distance));
    return value;
}
template <class V>
__device__ V sum_across(V value, int lanes) {
    return across_lanes(value, lanes, [](V a, V b) { return a + b; });
}
template <class V>
__device__ V max_across(V value, int lanes) {
    return across_lanes(value, lanes, [](V a, V b) { return max(a, b); });
}

/// Calls `visit(row, col)` for each entry, with neighbouring lanes on neighbouring memory.
template <class S, class Visit>
__device__ void for_each_entry(const Lanes& lanes, const Block<S>& block, Visit visit) {
    const int length = int(block.row_major ? block.cols : block.rows);
    const int lines = int(block.row_major ? block.rows : block.cols);
    if (length == 0) return;
    const int lines_ahead = lanes.count / length;
    const int ahead = lanes.count % length;
#pragma unroll 4
    for (int line = lanes.id / length, i = lanes.id % length; line < lines;) {
        visit(block.row_major ? line : i, block.row_major ? i : line);
        const bool wraps = (i += ahead) >= length;
        i -= wraps ? length : 0;
        line += lines_ahead + (wraps ? 1 : 0);
    }
}

/// A power of two near a magnitude. It has an exact reciprocal.
template <class R>
__device__ R power_of_two_near(R magnitude) {
    return scalbn(R(1), ilogb(max(magnitude, codelets::smallest_normal<R>)));
}

template <class S>
__device__ auto largest_part(S value) {
    const Parts<double> parts = parts_of(value);
    return decltype(abs1(value))(fmax(fabs(parts.re), fabs(parts.im)));
}

}  // namespace inlay::kernel
