// The host makes each column's reduction between kernels. The leaves are a core's, left-looking and
// as wide, so that a row from either kind of worker has had the same updates.

#include "codelets/lu/panel_on_gpu.cuh"
#include "codelets/lu/pivot_election.cuh"
#include "codelets/lu/spread_panel.hpp"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr int nominating_threads = 1024;

/// Every thread of the block gets it.
__device__ Candidate best_in_block(Candidate mine) {
    __shared__ Candidate warp_bests[warp_size];
    if (lane_id() == lane_with_best(mine)) warp_bests[warp_id()] = mine;
    __syncthreads();
    return warp_bests[best_of(warp_bests, warp_count())];
}

/// Below row j - 1, divides column j - 1 by its pivot. Unless the leaf ends there, brings column j
/// up to date, and leaves each block's best of the rows from `first_candidate` in `bests`.
template <class S>
__global__ void advance_column(Block<S> part, Range leaf, Index j, Index first_candidate,
                               Candidate* bests) {
    const Index row = j + global_thread();
    Candidate mine = Candidate::none();
    if (row < part.rows && j > leaf.begin) {
        const S pivot = part(j - 1, j - 1);
        part(row, j - 1) = panel::divided(part(row, j - 1), pivot, S(1) / pivot);
    }
    if (j == leaf.end) return;
    if (row < part.rows) {
        S entry = part(row, j);
        for (Index k = leaf.begin; k < j; ++k)
            entry = minus_product(entry, part(row, k), part(k, j));
        part(row, j) = entry;
        if (row >= first_candidate) mine = Candidate::of(entry, int(row));
    }
    const Candidate best = best_in_block(mine);
    if (threadIdx.x == 0) bests[blockIdx.x] = best;
}

template <class S>
__global__ void __launch_bounds__(nominating_threads)
    nominate(Block<S> part, const Candidate* bests, int count, Nominee* nominee, S* entries) {
    Candidate mine = Candidate::none();
    for (int i = int(threadIdx.x); i < count; i += int(blockDim.x)) mine.challenge(bests[i]);
    const Candidate best = best_in_block(mine);
    const bool found = best.position != Candidate::none().position;
    if (threadIdx.x == 0) *nominee = {best.magnitude, found ? best.position : Nominee::nobody};
    for (Index col = threadIdx.x; found && col < part.cols; col += blockDim.x)
        entries[col] = part(best.position, col);
}

/// Swaps the winner into row j, and finishes the leaf's entries of U there.
template <class S>
__global__ void raise_pivot(Block<S> part, Range leaf, Index j, const S* entries, Index in_part,
                            Index in_panel, Pivots<int> pivots) {
    __shared__ S multipliers[core_leaf_width];
    if (leaf.begin + threadIdx.x < j) multipliers[threadIdx.x] = entries[leaf.begin + threadIdx.x];
    const Index col = global_thread();
    S entry = col < part.cols ? entries[col] : S(0);
    __syncthreads();
    if (col >= part.cols) return;
    for (Index k = leaf.begin; k < j && col > j && col < leaf.end; ++k)
        entry = minus_product(entry, multipliers[k - leaf.begin], part(k, col));
    if (in_part != Nominee::nobody) part(in_part, col) = part(j, col);
    part(j, col) = entry;
    if (col != j) return;
    pivots.row(j) = int(in_panel);
    if (abs1(entry) == 0 && pivots.first_zero() == 0) pivots.first_zero() = int(j + 1);
}

}  // namespace

template <class T>
void FactorSpreadPanel<T>::cuda(gpu::Stream& stream, Block<T> part, Block<int> table) const {
    using S = Native<T>;
    constexpr int threads = 256;
    const Pivots<int> pivots{table};
    const Block<S> on_gpu = on_device(part);
    const auto blocks_below = [&](Index j) { return ceil_div(part.rows - j, threads); };
    auto* const bests =
        static_cast<Candidate*>(stream.scratch(blocks_below(0) * sizeof(Candidate)));
    auto* const nominee = static_cast<Nominee*>(stream.mapped(message_bytes(part.cols)));
    auto* const entries = reinterpret_cast<S*>(nominee + 1);
    const auto factor_leaf = [&](Index first, Index width) {
        const Range leaf{first, first + width};
        for (Index j = first;; ++j) {
            launch(stream, advance_column<S>, {blocks_below(j), threads}, on_gpu, leaf, j,
                   first_candidate(part.cols), bests);
            if (j == leaf.end) return;
            launch(stream, nominate<S>, {1, nominating_threads}, on_gpu, bests,
                   int(blocks_below(j)), nominee, entries);
            gpu::check(cudaStreamSynchronize(stream.handle()), "finding a pivot");
            const Winner winner =
                elect(*nominee, {reinterpret_cast<T*>(entries), std::size_t(part.cols)});
            launch(stream, raise_pivot<S>, {ceil_div(part.cols, threads), threads}, on_gpu, leaf, j,
                   entries, winner.in_part, winner.in_panel, pivots);
        }
    };
    const AfterSolve<T> take_first_ranks = [&](Block<T> upper) {
        std::vector<T> room(upper.rows * upper.cols);
        const auto copy = [&](T* to, Index to_ld, const T* from, Index from_ld) {
            gpu::check(cudaMemcpy2DAsync(to, to_ld * sizeof(T), from, from_ld * sizeof(T),
                                         upper.rows * sizeof(T), upper.cols, cudaMemcpyDefault,
                                         stream.handle()),
                       "copying a block of U");
            gpu::check(cudaStreamSynchronize(stream.handle()), "copying a block of U");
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
