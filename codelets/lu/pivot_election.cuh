#pragma once
// How the blocks of one kernel agree on a column's pivot without a grid-wide barrier: each posts
// its best row, and each reads all the posts.

#include <climits>
#include <cstdint>

#include "codelets/vendor/cluster.cuh"

namespace inlay::kernel {

struct Candidate {
    std::uint64_t magnitude;  ///< A non-negative double's bits, which order as it does. NaN is top.
    int position;             ///< Its row in the panel, after the swaps so far.

    __device__ static Candidate none() { return {0, INT_MAX}; }
    template <class S>
    __device__ static Candidate of(S value, int position) {
        return {std::uint64_t(__double_as_longlong(abs1(value))), position};
    }
    /// Ties go to the first row, as in LAPACK.
    __device__ void challenge(const Candidate& other) {
        if (other.magnitude > magnitude ||
            (other.magnitude == magnitude && other.position < position)) {
            *this = other;
        }
    }
};

/// The first lane that has the warp's best.
__device__ inline int lane_with_best(Candidate mine) {
    const auto high = unsigned(mine.magnitude >> 32);
    bool tied = high == __reduce_max_sync(all_lanes, high);
    unsigned lanes = __ballot_sync(all_lanes, tied);
    if (__popc(lanes) > 1) {
        const unsigned low = tied ? unsigned(mine.magnitude) : 0U;
        tied &= low == __reduce_max_sync(all_lanes, low);
        const int position = __reduce_min_sync(all_lanes, tied ? mine.position : INT_MAX);
        lanes = __ballot_sync(all_lanes, tied && mine.position == position);
    }
    return __ffs(int(lanes)) - 1;
}

/// A value in global memory. Each 64-bit word holds 32 bits of it and the number of its column,
/// so a reader can tell a fresh word by itself, and no fence is needed.
template <class Value, int Words = sizeof(Value) / sizeof(unsigned)>
struct Stamped {
    std::uint64_t words[Words];

    __device__ void store(const Value& value, int column) volatile {
        unsigned parts[Words];
        memcpy(parts, &value, sizeof parts);
#pragma unroll
        for (int i = 0; i < Words; ++i) words[i] = std::uint64_t(column + 1) << 32 | parts[i];
    }
    /// False if some of it is still an earlier column's.
    __device__ bool load(Value& value, int column) const volatile {
        unsigned parts[Words];
        bool fresh = true;
#pragma unroll
        for (int i = 0; i < Words; ++i) {
            const std::uint64_t word = words[i];
            parts[i] = unsigned(word);
            fresh &= int(word >> 32) == column + 1;
        }
        memcpy(&value, parts, sizeof parts);
        return fresh;
    }
};

template <class S>
struct alignas(128) Post {
    Stamped<S> row[warp_size];
    Stamped<Candidate, 3> candidate;
};

/// A block's posts, which start as zeros. Columns alternate between the two: a block cannot be
/// two columns ahead of another.
template <class S>
using Posts = Post<S>[2];

/// Candidates, each with its row.
template <class S>
struct Shortlist {
    static constexpr int capacity = 16;
    alignas(16) Candidate candidates[capacity];
    alignas(16) S rows[capacity][warp_size];
};

/// The slot of the best of the first `count`.
__device__ inline int best_of(const Candidate* candidates, int count) {
    return lane_with_best(lane_id() < count ? candidates[lane_id()] : Candidate::none());
}

/// The shared memory of a Mailbox. A row is still in use while the next column's arrive, and
/// another block may be a column ahead.
template <class S>
struct Inbox {
    Shortlist<S> lists[3];
    Arrivals arrivals[2];
};

/// Carries posts between blocks. Those of one cluster write into each other's shared memory. Those
/// of a larger grid poll global memory, and need a warp for each slot of a Shortlist.
template <class S>
class Mailbox {
public:
    /// `posts` has each block's, and is null in a cluster.
    __device__ Mailbox(Posts<S>* posts, Inbox<S>& inbox) : posts_(posts), inbox_(inbox) {
        if (posts != nullptr) return;
        if (threadIdx.x < 2) inbox.arrivals[threadIdx.x].open();
        sync_cluster();
    }

    /// One warp posts, each lane giving one entry of the row. Rounds count from 0 in each kernel.
    __device__ void post(int round, int column, Candidate best, S entry) {
        if (posts_ != nullptr) {
            Post<S>& mine = posts_[blockIdx.x][column % 2];
            if (lane_id() == 0) mine.candidate.store(best, column);
            mine.row[lane_id()].store(entry, column);
            return;
        }
        Shortlist<S>& list = inbox_.lists[round % 3];
        Arrivals& arrivals = inbox_.arrivals[round % 2];
        if (lane_id() == 0) arrivals.expect(gridDim.x * (sizeof best + sizeof list.rows[0]));
        if (lane_id() < int(gridDim.x)) arrivals.send(lane_id(), list.candidates[blockIdx.x], best);
#pragma unroll
        for (int block = 0; block < Shortlist<S>::capacity; ++block) {
            if (block < int(gridDim.x))
                arrivals.send(block, list.rows[blockIdx.x][lane_id()], entry);
        }
    }

    /// All threads wait for every block's post. Returns the winner's row.
    __device__ const S* elect(int round, int column, Candidate& winner) {
        Shortlist<S>& list = inbox_.lists[round % 3];
        if (posts_ == nullptr) {
            inbox_.arrivals[round % 2].wait(round / 2);
        } else {
            if (warp_id() < int(gridDim.x)) poll(column, list);
            __syncthreads();
        }
        const int slot = best_of(list.candidates, min(int(gridDim.x), int{Shortlist<S>::capacity}));
        winner = list.candidates[slot];
        return list.rows[slot];
    }

    /// Each block then sees all the others' writes.
    __device__ void sync_blocks() const {
        posts_ != nullptr ? sync_grid() : sync_cluster();
    }

private:
    /// Each warp waits for its share of the posts, and lists the best.
    __device__ void poll(int column, Shortlist<S>& list) {
        const auto post_of = [&](int lane) -> const Post<S>& {
            return posts_[warp_id() + lane * Shortlist<S>::capacity][column % 2];
        };
        const bool has_post = warp_id() + lane_id() * Shortlist<S>::capacity < int(gridDim.x);
        Candidate mine = Candidate::none();
        S entry;
        // The first post's row is read on the chance that it wins, which saves a round trip.
        for (bool fresh = false; !__all_sync(all_lanes, fresh);) {
            fresh = post_of(0).row[lane_id()].load(entry, column);
            if (has_post) fresh &= post_of(lane_id()).candidate.load(mine, column);
        }
        const int lane = lane_with_best(mine);
        for (bool fresh = lane == 0; !__all_sync(all_lanes, fresh);) {
            fresh = post_of(lane).row[lane_id()].load(entry, column);
        }
        list.rows[warp_id()][lane_id()] = entry;
        if (lane_id() == lane) list.candidates[warp_id()] = mine;
    }

    Posts<S>* posts_;
    Inbox<S>& inbox_;
};

}  // namespace inlay::kernel
