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

    __host__ __device__ static Candidate none() { return {0, INT_MAX}; }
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

/// A value in global or host memory. Each 64-bit word holds 32 bits of it and the number of its
/// column, so a reader can tell a fresh word by itself, and no fence is needed.
template <class Value>
struct Stamped {
    static constexpr int count = sizeof(Value) / sizeof(unsigned);
    alignas(count > 1 ? 16 : 8) std::uint64_t words[count];

    __host__ __device__ void store(const Value& value, int column) volatile {
        unsigned parts[count];
        memcpy(parts, &value, sizeof parts);
        const auto word = [&](int at) { return std::uint64_t(column + 1) << 32 | parts[at]; };
        int i = 0;
#ifdef __CUDA_ARCH__  // in pairs, so that a warp's words cross the bus as whole lines
        for (; i + 1 < count; i += 2)
            asm volatile("st.volatile.v2.u64 [%0], {%1, %2};" ::"l"(words + i), "l"(word(i)),
                         "l"(word(i + 1))
                         : "memory");
#endif
        for (; i < count; ++i) words[i] = word(i);
    }
    /// False if some of it is still an earlier column's.
    __host__ __device__ bool load(Value& value, int column) const volatile {
        std::uint64_t found[count];
        int i = 0;
#ifdef __CUDA_ARCH__
        for (; i + 1 < count; i += 2)
            asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];"
                         : "=l"(found[i]), "=l"(found[i + 1])
                         : "l"(words + i)
                         : "memory");
#endif
        for (; i < count; ++i) found[i] = words[i];
        unsigned parts[count];
        bool fresh = true;
        for (i = 0; i < count; ++i) {
            parts[i] = unsigned(found[i]);
            fresh &= int(found[i] >> 32) == column + 1;
        }
        memcpy(&value, parts, sizeof parts);
        return fresh;
    }
};

template <class S>
struct alignas(128) Post {
    Stamped<S> row[warp_size];
    Stamped<Candidate> candidate;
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
        if (posts == nullptr && threadIdx.x < 2) inbox.arrivals[threadIdx.x].open();
    }
    /// Before the first post.
    __device__ void await_opening() const {
        if (posts_ == nullptr) sync_cluster();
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
        // Each send takes the warp as long, so a lane sends 16 bytes, and the warp several rows.
        constexpr int rows_at_once = 16 / sizeof(S);
        constexpr int lanes_for_a_row = warp_size / rows_at_once;
        const int first = lane_id() % lanes_for_a_row * rows_at_once;
        struct alignas(16) Chunk {
            S entries[rows_at_once];
        } chunk;
#pragma unroll
        for (int i = 0; i < rows_at_once; ++i) chunk.entries[i] = from_lane(entry, first + i);
        auto& target = reinterpret_cast<Chunk&>(list.rows[blockIdx.x][first]);
#pragma unroll
        for (int turn = 0; turn < Shortlist<S>::capacity; turn += rows_at_once) {
            const int block = turn + lane_id() / lanes_for_a_row;
            if (block < int(gridDim.x)) arrivals.send(block, target, chunk);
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

/// In host memory. They start as zeros.
template <class S>
struct Ballots {
    Post<S> nominee;
    Post<S> verdict;
};

/// Lets the host replace the blocks' winner. The first block asks it, and relays the answer.
template <class S>
struct Appeal {
    Ballots<S>* ballots;
    Post<S>* relay;

    /// All threads wait for it. The rows have `count` entries.
    __device__ const S* verdict(int column, int count, Candidate& winner, const S* row) const {
        alignas(16) __shared__ S rows[2][warp_size];  // the last is still in use
        __shared__ Candidate winners[2];
        if (warp_id() == 0) {
            const int lane = lane_id();
            const auto write = [&](Post<S>& post, S entry) {
                if (lane < count) post.row[lane].store(entry, column);
                if (lane == 0) post.candidate.store(winner, column);
            };
            const bool asks = blockIdx.x == 0;
            if (asks) write(ballots->nominee, row[lane]);
            const Post<S>& answer = asks ? ballots->verdict : *relay;
            S entry(0);
            for (bool fresh = false; !__all_sync(all_lanes, fresh);) {
                fresh = answer.row[min(lane, count - 1)].load(entry, column);
                fresh &= answer.candidate.load(winner, column);
            }
            if (asks) write(*relay, entry);
            rows[column % 2][lane] = entry;
            if (lane == 0) winners[column % 2] = winner;
        }
        __syncthreads();
        winner = winners[column % 2];
        return rows[column % 2];
    }
};

}  // namespace inlay::kernel
