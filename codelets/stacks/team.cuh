#pragma once

#include <bit>

#include "codelets/batched/lanes.cuh"
#include "codelets/stacks/team.hpp"

namespace inlay::codelets::stacks {

/// Neighbours in a warp, a power of two of them. Unlike kernel::Lanes, each such team may take its
/// own branches, and end early.
struct PartOfWarp {
    int rank;
    int size;
    unsigned mask;

    __device__ void meet() const { __syncwarp(mask); }
    template <class Value>
    __device__ Value across(Value own, int distance) const {
        return __shfl_xor_sync(mask, own, distance);
    }
    template <class R>
    __device__ R sum(R own) const {
        for (int distance = 1; distance < size; distance *= 2) own += across(own, distance);
        return own;
    }
    template <class R>
    __device__ kernel::Pair<R> sum(kernel::Pair<R> own) const {
        return kernel::Pair<R>(sum(own.re), sum(own.im));
    }
    __device__ Largest best(Largest own) const {
        for (int distance = 1; distance < size; distance *= 2) {
            own.challenge({across(own.size, distance), across(own.place, distance),
                           across(own.row, distance)});
        }
        return own;
    }
};

template <class Work>
__global__ void work_in_teams(Index units, int lanes, const __grid_constant__ Work work) {
    const Index unit = kernel::global_thread() >> (__ffs(lanes) - 1);
    const int rank = kernel::lane_id() & (lanes - 1);
    const unsigned mask = kernel::all_lanes >> (kernel::warp_size - lanes);
    if (unit < units) work(PartOfWarp{rank, lanes, mask << (kernel::lane_id() - rank)}, unit);
}

/// The least team that has a lane for each, or a whole warp.
inline int lanes_for(Index entries) {
    return int(std::bit_ceil(unsigned(std::clamp<Index>(entries, 1, kernel::warp_size))));
}

/// Calls `work(team, unit)` for each.
template <class Work>
void in_teams(gpu::Stream& stream, Index units, int lanes, const Work& work) {
    constexpr int threads = 128;
    kernel::launch(stream, work_in_teams<Work>, {ceil_div(units * lanes, threads), threads}, units,
                   lanes, work);
}

}  // namespace inlay::codelets::stacks
