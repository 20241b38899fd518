// The host makes each column's reduction between two kernels. The leaves are a core's, left-looking
// and as wide, so that a row from either kind of worker has had the same updates.

#include <atomic>

#include "codelets/lu/panel_on_gpu.cuh"
#include "codelets/lu/pivot_election.cuh"
#include "codelets/lu/spread_panel.hpp"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr Index threads = 256;

/// In host memory that the kernels reach. A row's entries follow it.
struct alignas(32) Ballot {
    Nominee nominee;
    Index nominated;  ///< How many columns have had a nominee.
};

/// The last column's pivot.
template <class S>
struct Elected {
    Index in_panel = 0;
    Index in_part = Nominee::nobody;
    S in_leaf[core_leaf_width];  ///< A parameter comes sooner than the ballot's entries do.
};

template <class S>
struct Step {
    Block<S> part;
    Range leaf;
    Index j;  ///< The column to nominate for, unless the leaf ends there.
    Index first_candidate;
    Elected<S> winner;  ///< Unless the leaf begins there.
    Pivots<int> pivots;
    Ballot* ballot;
    unsigned* blocks_done;
    Candidate* bests;  ///< Each block's.

    [[nodiscard]] __device__ S* entries() const { return reinterpret_cast<S*>(ballot + 1); }

    /// In the winner's row, once the leaf's earlier columns have been applied to it.
    [[nodiscard]] __device__ S entry_of_u(Index col) const {
        S entry = winner.in_leaf[col - leaf.begin];
        for (Index k = leaf.begin; k < j - 1 && col >= j; ++k)
            entry = minus_product(entry, winner.in_leaf[k - leaf.begin], part(k, col));
        return entry;
    }

    /// The leaf's own columns are swapped by `advance` and `record_pivot`.
    __device__ void swap_beside_leaf() const {
        for (Index col = global_thread(); col < part.cols; col += Index{gridDim.x} * blockDim.x) {
            if (col >= leaf.begin && col < leaf.end) continue;
            if (winner.in_part != Nominee::nobody) part(winner.in_part, col) = part(j - 1, col);
            part(j - 1, col) = entries()[col];
        }
    }

    /// Divides the row's entry in column j - 1 by the pivot, and brings the next up to date.
    __device__ Candidate advance(Index row) const {
        if (j > leaf.begin) {
            for (Index col = leaf.begin; row == winner.in_part && col < leaf.end; ++col)
                part(row, col) = part(j - 1, col);
            const S pivot = entry_of_u(j - 1);
            part(row, j - 1) = panel::divided(part(row, j - 1), pivot, panel::reciprocal_of(pivot));
        }
        if (j == leaf.end) return Candidate::none();
        S entry = part(row, j);
        for (Index k = leaf.begin; k < j; ++k)
            entry = minus_product(entry, part(row, k), k < j - 1 ? part(k, j) : entry_of_u(j));
        part(row, j) = entry;
        return row >= first_candidate ? Candidate::of(entry, int(row)) : Candidate::none();
    }

    __device__ void record_pivot() const {
        const Index col = leaf.begin + threadIdx.x;
        if (col < leaf.end) part(j - 1, col) = entry_of_u(col);
        if (col != j - 1) return;
        pivots.row(col) = int(winner.in_panel);
        if (abs1(entry_of_u(col)) == 0 && pivots.first_zero() == 0) pivots.first_zero() = int(j);
    }

    __device__ void nominate(Candidate best) const {
        const bool found = best.position != Candidate::none().position;
        constexpr int at_once = 8;  // loads under way, each far from the others
        for (Index first = threadIdx.x; found && first < part.cols; first += at_once * threads) {
            S loaded[at_once];
#pragma unroll
            for (Index i = 0; i < at_once; ++i)
                loaded[i] = part(best.position, min(first + i * threads, part.cols - 1));
#pragma unroll
            for (Index i = 0; i < at_once; ++i) {
                if (first + i * threads < part.cols) entries()[first + i * threads] = loaded[i];
            }
        }
        if (threadIdx.x == 0)
            ballot->nominee = {best.magnitude, found ? best.position : Nominee::nobody};
        __syncthreads();
        if (threadIdx.x > 0) return;
        __threadfence_system();
        static_cast<volatile Index&>(ballot->nominated) = j + 1;
    }
};

/// Every thread of the block gets it.
__device__ Candidate best_in_block(Candidate mine) {
    __shared__ Candidate warp_bests[warp_size];
    if (lane_id() == lane_with_best(mine)) warp_bests[warp_id()] = mine;
    __syncthreads();
    return warp_bests[best_of(warp_bests, warp_count())];
}

/// The block that ends last sees all that the others wrote, and does what needs that.
template <class S>
__global__ void take_step(const __grid_constant__ Step<S> step) {
    const bool has_winner = step.j > step.leaf.begin;
    const Index row = step.j + global_thread();
    if (has_winner) step.swap_beside_leaf();
    const Candidate best =
        best_in_block(row < step.part.rows ? step.advance(row) : Candidate::none());
    bool is_last = false;
    if (threadIdx.x == 0) {
        step.bests[blockIdx.x] = best;
        __threadfence();
        is_last = atomicInc(step.blocks_done, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    if (__syncthreads_or(int(is_last)) == 0) return;
    if (has_winner) step.record_pivot();
    if (step.j == step.leaf.end) return;
    Candidate mine = Candidate::none();
    for (unsigned i = threadIdx.x; i < gridDim.x; i += blockDim.x) mine.challenge(step.bests[i]);
    step.nominate(best_in_block(mine));
}

/// To wait for the stream would take several microseconds longer.
void await_nominee(gpu::Stream& stream, Ballot& ballot, Index j) {
    constexpr int between_checks = 1 << 16;
    for (int polls = 1; std::atomic_ref(ballot.nominated).load() != j + 1; ++polls) {
        if (polls == between_checks) gpu::wait_for(stream);  // it reports a failed kernel
    }
}

}  // namespace

template <class T>
void FactorSpreadPanel<T>::cuda(gpu::Stream& stream, Block<T> part, Block<int> table) const {
    using S = Native<T>;
    const Pivots<int> pivots{table};
    const auto blocks_below = [&](Index j) {
        return ceil_div(std::max<Index>(1, part.rows - j), threads);
    };
    auto* const bests =
        static_cast<Candidate*>(stream.scratch((1 + blocks_below(0)) * sizeof(Candidate)));
    auto* const blocks_done = reinterpret_cast<unsigned*>(bests + blocks_below(0));
    zero(stream, blocks_done, sizeof *blocks_done);
    auto* const ballot =
        static_cast<Ballot*>(stream.mapped(sizeof(Ballot) + part.cols * sizeof(T)));
    gpu::wait_for(stream);  // an earlier task's kernels may still use that memory
    ballot->nominated = 0;
    const std::span entries(reinterpret_cast<T*>(ballot + 1), part.cols);
    Step<S> step{on_device(part), {},          0,    first_candidate(part.cols), {}, pivots,
                 ballot,          blocks_done, bests};
    const auto factor_leaf = [&](Index first, Index width) {
        step.leaf = {first, first + width};
        for (step.j = first;; ++step.j) {
            launch(stream, take_step<S>, {blocks_below(step.j), threads}, step);
            if (step.j == step.leaf.end) return;
            await_nominee(stream, *ballot, step.j);
            const Winner winner = elect(ballot->nominee, entries);
            step.winner.in_panel = winner.in_panel;
            step.winner.in_part = winner.in_part;
            std::ranges::transform(entries.subspan(first, width), step.winner.in_leaf,
                                   scalar_on_device<T>);
        }
    };
    const AfterSolve<T> take_first_ranks = [&](Block<T> upper) {
        std::vector<T> room(upper.rows * upper.cols);
        const auto copy = [&](T* to, Index to_ld, const T* from, Index from_ld) {
            gpu::copy_lines(stream, to, to_ld * sizeof(T), from, from_ld * sizeof(T),
                            upper.rows * sizeof(T), upper.cols);
            gpu::wait_for(stream);
        };
        copy(room.data(), upper.rows, upper.data, upper.ld);
        team->broadcast(std::as_writable_bytes(std::span(room)));
        copy(upper.data, upper.ld, room.data(), upper.rows);
    };
    panel::factor_on_gpu(stream, part, pivots, this->math, core_leaf_width, factor_leaf,
                         team->rounds_alike() ? AfterSolve<T>() : take_first_ranks);
}

INLAY_INSTANTIATE(FactorSpreadPanel);

}  // namespace inlay::codelets
