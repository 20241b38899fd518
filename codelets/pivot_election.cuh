#pragma once

// How the blocks of one kernel agree on a column's pivot, in about a microsecond and without a
// grid-wide barrier: each posts its best row, and each reads all the posts.

#include <climits>
#include <cstdint>

#include "codelets/vendor/kernel.cuh"

namespace inlay::kernel {

struct Candidate {
    std::uint64_t magnitude;  ///< A non-negative double's bits, which order as it does. NaN is top.
    int position;             ///< Its row in the panel, after the swaps so far.
    int holder;               ///< Where it is kept: a row of a block, or a block.

    __device__ static Candidate none() { return {0, INT_MAX, 0}; }

    template <class S>
    __device__ static Candidate of(S value, int position, int holder) {
        return {std::uint64_t(__double_as_longlong(abs1(value))), position, holder};
    }

    /// Ties go to the first row, as in LAPACK.
    __device__ void challenge(const Candidate& other) {
        if (other.magnitude > magnitude ||
            (other.magnitude == magnitude && other.position < position)) {
            *this = other;
        }
    }
};

__device__ inline Candidate best_of_warp(Candidate mine) {
    const auto high = unsigned(mine.magnitude >> 32);
    const auto low = unsigned(mine.magnitude);
    const unsigned best_high = __reduce_max_sync(all_lanes, high);
    const unsigned best_low = __reduce_max_sync(all_lanes, high == best_high ? low : 0U);
    const bool tied = high == best_high && low == best_low;
    const int position = __reduce_min_sync(all_lanes, tied ? mine.position : INT_MAX);
    const int holder = __reduce_max_sync(all_lanes, mine.position == position ? mine.holder : 0);
    return {std::uint64_t{best_high} << 32 | best_low, position, holder};
}

/// Each 64-bit word holds 32 bits of a post and the number of its column. A reader can so tell
/// a fresh word by itself, and no fence is needed. Columns alternate between two sets of words:
/// a block cannot be two columns ahead of another. The mailbox starts as zeros.
template <class S>
class Mailbox {
public:
    static constexpr int most_blocks = 5 * warp_size;

    /// One warp posts; lane c gives the row's entry in the leaf's column c.
    __device__ void post(int column, Candidate best, S entry) {
        Round& round = rounds_[column % 2];
        const int lane = lane_id();
        if (lane < header_words) {
            const unsigned part = lane == 0   ? unsigned(best.magnitude >> 32)
                                  : lane == 1 ? unsigned(best.magnitude)
                                              : unsigned(best.position);
            round.headers[lane][blockIdx.x] = stamp(part, column);
        }
        unsigned parts[entry_words];
        memcpy(parts, &entry, sizeof(S));
#pragma unroll
        for (int i = 0; i < entry_words; ++i) {
            round.rows[blockIdx.x][i][lane] = stamp(parts[i], column);
        }
    }

    /// One warp waits for every block's post, and returns the best; its holder is the block.
    __device__ Candidate elect(int column) {
        Round& round = rounds_[column % 2];
        constexpr int per_lane = most_blocks / warp_size;
        for (;;) {
            Word words[per_lane][header_words];
#pragma unroll
            for (int k = 0; k < per_lane; ++k) {
                const unsigned block = k * warp_size + lane_id();
#pragma unroll
                for (int i = 0; i < header_words; ++i) {
                    words[k][i] = stamp(i == 2 ? INT_MAX : 0, column);
                    if (block < gridDim.x) words[k][i] = round.headers[i][block];
                }
            }
            bool complete = true;
            Candidate best = Candidate::none();
#pragma unroll
            for (int k = 0; k < per_lane; ++k) {
                const Word(&header)[header_words] = words[k];
                complete &=
                    fresh(header[0], column) & fresh(header[1], column) & fresh(header[2], column);
                best.challenge({header[0] << 32 | unsigned(header[1]), int(unsigned(header[2])),
                                k * warp_size + lane_id()});
            }
            if (__all_sync(all_lanes, complete)) return best_of_warp(best);
        }
    }

    /// The entry that this lane's counterpart in `block` posted.
    __device__ S entry_of(int column, int block) {
        unsigned parts[entry_words];
        for (bool complete = false; !complete;) {
            complete = true;
#pragma unroll
            for (int i = 0; i < entry_words; ++i) {
                const Word word = rounds_[column % 2].rows[block][i][lane_id()];
                parts[i] = unsigned(word);
                complete &= fresh(word, column);
            }
        }
        S entry;
        memcpy(&entry, parts, sizeof(S));
        return entry;
    }

private:
    using Word = std::uint64_t;
    static constexpr int header_words = 3;
    static constexpr int entry_words = sizeof(S) / sizeof(unsigned);

    __device__ static Word stamp(unsigned part, int column) {
        return Word(column + 1) << 32 | part;
    }
    __device__ static bool fresh(Word word, int column) {
        return int(word >> 32) == column + 1;
    }

    struct Round {
        volatile Word headers[header_words][most_blocks];
        volatile Word rows[most_blocks][entry_words][warp_size];
    };
    Round rounds_[2];
};

}  // namespace inlay::kernel
