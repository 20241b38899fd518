#pragma once
// The kernel that factors a few columns of a panel, at one election for each.

#include "codelets/lu/between_leaves.cuh"
#include "codelets/lu/pivot_election.cuh"
#include "codelets/lu/pivots.hpp"

namespace inlay::kernel::panel {

constexpr int most_threads = 512;
constexpr int most_warps = most_threads / warp_size;
constexpr int swap_batch = 16;  // the most columns that a warp has in flight, to hide the latency

template <class R>
__device__ R reciprocal_of(R pivot) {
    return 1 / pivot;
}
/// Smith's way, with one division fewer in the chain of a column.
template <class R>
__device__ Pair<R> reciprocal_of(Pair<R> pivot) {
    const bool mostly_real = fabs(pivot.re) >= fabs(pivot.im);
    const R larger = mostly_real ? pivot.re : pivot.im;
    const R smaller = mostly_real ? pivot.im : pivot.re;
    const R ratio = smaller / larger;
    const R scale = 1 / fma(smaller, ratio, larger);
    return mostly_real ? Pair<R>(scale, -ratio * scale) : Pair<R>(ratio * scale, -scale);
}

template <class S>
__device__ S divided(S value, S pivot, S reciprocal) {
    if (has_reciprocal(abs1(pivot))) return value * reciprocal;
    return abs1(pivot) != 0 ? divided_slowly(value, pivot) : value;
}

/// `width` columns of the panel, from the diagonal down.
template <class S>
struct Leaf {
    Block<S> panel;
    int first;
    int width;
    int first_candidate;  ///< Rows at positions above it are never nominated.
    int rows_per_thread;
    void* spilled;  ///< Global memory for the rows that registers cannot hold.
    Appeal<S> appeal;
};

/// Rows stay where they are while the leaf is factored; only their positions change. Finished
/// entries go back to the panel and the rest shift left, so that every index is a constant.
template <class S, int Width>
struct Row {
    S entries[Width];
    S multiplier;  ///< For the last pivot row, which only `entries[0]` has taken in yet.
    int position;
};

/// A row of each of a block's threads, in global memory, where neighbours' entries lie together.
template <class S, int Width>
struct SpilledRows {
    S entries[Width][most_threads];
    S multipliers[most_threads];
    int positions[most_threads];

    /// This thread's, with the members of a Row.
    struct Own {
        struct {
            SpilledRows& all;
            __device__ S& operator[](int col) const { return all.entries[col][threadIdx.x]; }
        } entries;
        S& multiplier;
        int& position;
    };
    __device__ Own own() { return {{*this}, multipliers[threadIdx.x], positions[threadIdx.x]}; }
};

/// A thread's rows: `Count` of them in registers, or with a count of 0 any number in memory.
template <class S, int Width, int Count>
class Rows {
public:
    __device__ explicit Rows(const Leaf<S>& leaf) : leaf_(leaf) {}

    /// Calls `visit(row, the panel's row where its entries are)`.
    template <class Visit>
    __device__ __forceinline__ void for_each(Visit visit) {
        const int count = Count > 0 ? Count : leaf_.rows_per_thread;
#pragma unroll
        for (int i = 0; i < count; ++i) {
            const Index row = (Index(blockIdx.x) * count + i) * blockDim.x + threadIdx.x;
            if constexpr (Count > 0) {
                visit(held_[i], leaf_.first + row);
            } else {
                auto own =
                    static_cast<SpilledRows<S, Width>*>(leaf_.spilled)[blockIdx.x * count + i]
                        .own();
                visit(own, leaf_.first + row);
            }
        }
    }

private:
    const Leaf<S>& leaf_;
    Row<S, Width> held_[std::max(Count, 1)];
};

template <class S>
__device__ void record_pivots(const Leaf<S>& leaf, const int* pivot_rows, bool zero,
                              codelets::Pivots<int> pivots) {
    if (lane_id() < leaf.width) pivots.row(leaf.first + lane_id()) = pivot_rows[lane_id()];
    const unsigned zeros = __ballot_sync(all_lanes, zero);
    if (lane_id() == 0 && (leaf.first == 0 || pivots.first_zero() == 0))
        pivots.first_zero() = zeros == 0 ? 0 : leaf.first + __ffs(int(zeros));
}

/// Swaps rows across the whole panel, a warp to a column and a lane to a pivot. `source` and
/// `filler` are as in Pivots.
template <class S>
__device__ void swap_pivot_rows(const Leaf<S>& leaf, int source, int filler) {
    const bool active = lane_id() < leaf.width;
    const int top = leaf.first + lane_id();
    const bool displaces = active && source >= leaf.first + leaf.width;
    const int cols = int(leaf.panel.cols);
    constexpr int most = sizeof(S) > 8 ? swap_batch / 2 : swap_batch;
    const int warps = int(gridDim.x) * warp_count();
    const int batch = min(most, (cols + warps - 1) / warps);
#pragma unroll 1
    for (int start = (int(blockIdx.x) * warp_count() + warp_id()) * batch; start < cols;
         start += warps * batch) {
        const int count = min(batch, cols - start);
        const auto for_each_column = [&](auto visit) {
            S* column = leaf.panel.data + start * leaf.panel.ld;
#pragma unroll
            for (int i = 0; i < most; ++i, column += leaf.panel.ld) {
                if (i >= count) break;
                visit(i, column);
            }
        };
        S rising[most] = {};
        S sinking[most] = {};
        for_each_column([&](int i, const S* column) {
            if (active) rising[i] = column[source];
            if (displaces) sinking[i] = column[filler];
        });
        __syncwarp();
        for_each_column([&](int i, S* column) {
            if (active) column[top] = rising[i];
            if (displaces) column[source] = sinking[i];
        });
    }
}

/// The kernel has factored `done` columns before this leaf.
///
/// Only the next column is updated before it is elected. The rest of the update runs while the
/// posts travel, so the poster brings its own row up to date first.
template <class S, int Width, int Count>
__device__ __forceinline__ void factor_leaf(const Leaf<S>& leaf, int done, Mailbox<S>& mailbox,
                                            codelets::Pivots<int> pivots) {
    static_assert(most_warps == Shortlist<S>::capacity);
    __shared__ Candidate warp_bests[2][most_warps];  // a warp may be a column ahead of another
    alignas(16) __shared__ S stale[Width + 1];       // the poster's row, then its multiplier
    __shared__ int pivot_rows[Width];
    const auto entry_at = [&](Index origin, int col) -> S& {
        return leaf.panel.data[(leaf.first + col) * leaf.panel.ld + origin];
    };
    const int lane = lane_id();
    constexpr int retired = -1;
    constexpr int group = 8;  // finished entries are left out in such groups, to save on branches

    Rows<S, Width, Count> rows(leaf);
    Candidate best = Candidate::none();
    rows.for_each([&](auto& row, Index origin) {
        const bool exists = origin < leaf.panel.rows;
        const S* entry = &entry_at(origin, 0);
#pragma unroll
        for (int col = 0; col < Width; ++col, entry += leaf.panel.ld)
            row.entries[col] = exists && col < leaf.width ? *entry : S(0);
        row.position = exists ? int(origin) : retired;
        if (row.position >= leaf.first_candidate)
            best.challenge(Candidate::of(row.entries[0], row.position));
    });

    if (done == 0) mailbox.await_opening();

    const S* pivot_row = nullptr;
    bool zero_pivot = false;  // the first warp keeps a column's in each lane
    for (int j = 0; j < leaf.width; ++j) {
        const int diagonal = leaf.first + j;
        const int own_lane = lane_with_best(best);
        Candidate* const warp_best = warp_bests[j % 2];
        if (lane == own_lane) warp_best[warp_id()] = best;
        __syncthreads();

        if (warp_id() == best_of(warp_best, warp_count())) {
            S& multiplier = stale[Width];
            rows.for_each([&](auto& row, Index /*origin*/) {
                if (lane != own_lane || row.position != best.position) return;
#pragma unroll
                for (int col = 0; col < Width; ++col) {
                    if (col % group == 0 && j + col > Width) break;
                    stale[col] = row.entries[col];
                }
                multiplier = row.multiplier;
            });
            __syncwarp();
            S entry = lane < Width ? stale[lane] : S(0);
            if (j > 0 && lane > 0 && lane + 1 < Width) {
                entry = minus_product(stale[lane + 1], multiplier, pivot_row[lane + 1]);
            }
            mailbox.post(done + j, diagonal, warp_best[warp_id()], entry);
        }

        rows.for_each([&](auto& row, Index /*origin*/) {
            if (j == 0) return;
            const S multiplier = row.multiplier;
            S before[Width];  // so that all of a spilled row's loads start at once
#pragma unroll
            for (int col = 2; col < Width; ++col) before[col] = row.entries[col];
#pragma unroll
            for (int col = 1; col + 1 < Width; ++col) {
                if ((col + 1) % group == 0 && j + col >= Width) break;
                row.entries[col] = minus_product(before[col + 1], multiplier, pivot_row[col + 1]);
            }
        });

        Candidate winner = Candidate::none();
        pivot_row = mailbox.elect(done + j, diagonal, winner);
        if (leaf.appeal.ballots != nullptr)
            pivot_row = leaf.appeal.verdict(diagonal, leaf.width - j, winner, pivot_row);

        const S reciprocal = reciprocal_of(pivot_row[0]);

        best = Candidate::none();
        int pivot_origin = retired;
        rows.for_each([&](auto& row, Index origin) {
            const S first = row.entries[0];
            const S second = row.entries[1];
            int position = row.position;
            if (position == winner.position) {
                pivot_origin = int(origin);
                row.position = position = retired;
            }
            if (position == diagonal) row.position = position = winner.position;
            if (position == retired) return;
            const S multiplier = divided(first, pivot_row[0], reciprocal);
            const S next = minus_product(second, multiplier, pivot_row[1]);
            entry_at(origin, j) = row.multiplier = multiplier;
            row.entries[0] = next;
            if (position >= leaf.first_candidate) best.challenge(Candidate::of(next, position));
        });
        if (__any_sync(all_lanes, pivot_origin != retired)) {
            pivot_origin = __reduce_max_sync(all_lanes, pivot_origin);
            if (j + lane < leaf.width) entry_at(pivot_origin, j + lane) = pivot_row[lane];
        }
        if (warp_id() == 0 && lane == j) {
            pivot_rows[j] = winner.position;
            zero_pivot = winner.magnitude == 0;
        }
    }
    __shared__ int2 moves[warp_size];
    if (warp_id() == 0) {
        // With a count that the compiler knows, the loads need not wait for one another.
        if (lane >= leaf.width && lane < Width) pivot_rows[lane] = leaf.first + lane;
        __syncwarp();
        const int source = codelets::origin_of(leaf.first + lane, pivot_rows, leaf.first, Width);
        moves[lane] = make_int2(source, codelets::origin_of(source, pivot_rows, leaf.first, Width));
        if (blockIdx.x == 0) record_pivots(leaf, pivot_rows, zero_pivot, pivots);
    }
    mailbox.sync_blocks();

    swap_pivot_rows(leaf, moves[lane].x, moves[lane].y);
}

/// Whether one kernel may factor two leaves. The product between them has only its multiprocessors.
template <class S, int Width>
constexpr bool takes_pairs = std::is_floating_point_v<S>&& Width == side;

/// `all` has the columns of one leaf, or of a pair.
template <class S, int Width, int Count, int Threads = most_threads>
__global__ void __launch_bounds__(Threads, 1)
    factor_leaves(const __grid_constant__ Leaf<S> all, Posts<S>* global_posts,
                  codelets::Pivots<int> pivots) {
    __shared__ Inbox<S> inbox;
    Mailbox<S> mailbox(global_posts, inbox);
    if constexpr (!takes_pairs<S, Width>) {
        factor_leaf<S, Width, Count>(all, 0, mailbox, pivots);
    } else {
        alignas(16) __shared__ bands::Unknowns<S, side> upper;
        const bands::Strided<S> both{all.panel.data + all.first * (all.panel.ld + 1), 1,
                                     all.panel.ld};
#pragma unroll 1
        for (int done = 0; done < all.width; done += Width) {
            if (done > 0) {
                mailbox.sync_blocks();
                apply_first_leaf<S>(both, int(all.panel.rows) - all.first, all.width, &upper);
            }
            Leaf<S> leaf = all;
            leaf.first += done;
            leaf.width = min(Width, all.width - done);
            factor_leaf<S, Width, Count>(leaf, done, mailbox, pivots);
        }
        // Only now has every block read what they replace.
        for (int i = int(global_thread()); i < side * (all.width - side);
             i += int(gridDim.x * blockDim.x))
            both(i % side, side + i / side) = upper[i % side][i / side];
    }
}

}  // namespace inlay::kernel::panel
