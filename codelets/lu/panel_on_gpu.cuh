#pragma once
// What the local and the spread panel share on a GPU.

#include "codelets/blas/trsm.hpp"
#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/panel_leaf.cuh"
#include "codelets/vendor/cublas.hpp"

namespace inlay::kernel::panel {

template <class S>
struct Plan {
    template <int Width, int Count, int Threads = most_threads>
    static Plan with(int rows_per_thread = Count) {
        return {factor_leaves<S, Width, Count, Threads>, Width, takes_pairs<S, Width> ? 2 : 1,
                rows_per_thread, Count > 0 ? 0 : sizeof(SpilledRows<S, Width>) / most_threads};
    }

    void (*function)(Leaf<S>, Posts<S>*, codelets::Pivots<int>);
    int width;
    int leaves;
    int rows_per_thread;
    std::size_t spilled_row_bytes;
    int cluster = 0;  ///< The most blocks.
};

/// A thread has registers for so many entries, so leaves narrow as the panel grows.
template <class S>
Plan<S> plan_for_full_blocks(Index rows, Index blocks) {
    constexpr int widest = int(codelets::widest_leaf) / (sizeof(S) > 8 ? 2 : 1);
    constexpr int spilled = 4;  // each of its columns reads and writes them all
    const int needed = narrow(ceil_div(rows, blocks * most_threads));
    if (needed <= 1) return Plan<S>::template with<widest, 1>();
    if (needed <= 2) return Plan<S>::template with<widest / 2, 2>();
    if (needed <= 4) return Plan<S>::template with<widest / 4, 4>();
    return Plan<S>::template with<spilled, 0>(needed);
}

/// A cluster's blocks may be so small that each thread has twice the registers.
template <class S>
Plan<S> plan_for(Index rows, const gpu::Stream& stream, Index most_blocks) {
    const auto with_cluster = [&](Plan<S> plan, int threads) {
        // A cluster lies within one GPC, so clusters may leave half of the multiprocessors unused.
        plan.cluster = std::min({Shortlist<S>::capacity, narrow(most_blocks / 2),
                                 largest_cluster(stream, plan.function, threads)});
        return plan;
    };
    if constexpr (sizeof(S) > 8) {
        constexpr int threads = most_threads / 2;
        const Plan<S> wide = with_cluster(Plan<S>::template with<32, 1, threads>(), threads);
        if (wide.cluster >= 2 && rows <= Index{threads} * wide.cluster) return wide;
    }
    return with_cluster(plan_for_full_blocks<S>(rows, most_blocks), most_threads);
}

inline bool has_few_fp64_units() {
    int device = 0;
    int ratio = 0;
    gpu::check(cudaGetDevice(&device), "finding the current GPU");
    gpu::check(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, device),
               "reading a GPU's properties");
    return ratio > 2;
}

/// The warps of a block queue for its shared memory, so a cluster spreads its rows thinly. Blocks
/// with no rows still help to swap, and one block alone may not send messages.
inline Launch leaf_launch(Index needed_threads, Index cols, int cluster) {
    const Index full_blocks = ceil_div(needed_threads, most_threads);
    if (std::max<Index>(2, full_blocks) > cluster)
        return {full_blocks, most_threads, 0, Blocks::one_grid};
    constexpr Index fewest_threads = 128;
    const Index threads =
        std::max(fewest_threads, round_up(ceil_div(needed_threads, cluster), warp_size));
    // A warp takes a whole batch, as each further block slows the elections.
    const Index swappers = ceil_div(cols, threads / warp_size * Index{swap_batch});
    return {std::clamp<Index>(std::max(ceil_div(needed_threads, threads), swappers), 2, cluster),
            int(threads), 0, Blocks::one_cluster};
}

template <class Int>
__global__ void resolve_each_swap(codelets::Pivots<Int> pivots) {
    extern __shared__ int rows[];
    for (int t = int(threadIdx.x); t < pivots.count(); t += int(blockDim.x))
        rows[t] = pivots.row(t);
    __syncthreads();
    if (global_thread() < pivots.count()) pivots.resolve(int(global_thread()), rows);
}

/// Queues the kernels of one panel. It keeps the stream's scratch memory from one leaf to the next.
template <class T>
class Leaves {
public:
    using S = Native<T>;

    /// It takes at most a `sharers`th of the multiprocessors.
    Leaves(gpu::Stream& stream, Block<T> panel, codelets::Pivots<int> pivots, int sharers = 1)
        : stream_(stream),
          panel_(panel),
          pivots_(pivots),
          plan_(plan_for<S>(panel.rows, stream, std::max(2, stream.multiprocessors() / sharers))) {
        const Index rows_per_block = Index{plan_.rows_per_thread} * most_threads;
        const Index blocks = std::max<Index>(plan_.cluster, ceil_div(panel.rows, rows_per_block));
        const std::size_t post_bytes = (1 + blocks) * sizeof(Posts<S>);
        relay_ = static_cast<Posts<S>*>(
            stream.scratch(post_bytes + blocks * rows_per_block * plan_.spilled_row_bytes));
        spilled_ = relay_ + 1 + blocks;
        zero(stream, relay_, post_bytes);
    }

    [[nodiscard]] int width() const { return plan_.width; }
    /// The most columns for one call of `factor` with no ballots.
    [[nodiscard]] int width_of_a_kernel() const {
        const bool lacks_units = sizeof(Real<T>) == sizeof(double) && has_few_fp64_units();
        return plan_.width * (lacks_units ? 1 : plan_.leaves);
    }

    /// Factors narrow columns, and swaps their rows across the whole panel. With `ballots`, each
    /// pivot is the host's to confirm.
    void factor(Index first, Index width, Ballots<S>* ballots = nullptr,
                Index first_candidate = 0) const {
        const Launch how = leaf_launch(ceil_div(panel_.rows - first, plan_.rows_per_thread),
                                       panel_.cols, plan_.cluster);
        launch(stream_, plan_.function, how,
               {on_device(panel_),
                int(first),
                int(width),
                int(first_candidate),
                plan_.rows_per_thread,
                spilled_,
                {ballots, *relay_}},
               how.together == Blocks::one_grid ? relay_ + 1 : nullptr, pivots_);
    }

    /// `after_solve` gets each block of U as soon as that has been solved for, and may change it.
    template <class FactorLeaf, class AfterSolve>
    void factor_by_halves(Math math, Index leaf_width, const FactorLeaf& factor_leaf,
                          const AfterSolve& after_solve) const {
        codelets::factor_by_halves(
            panel_, 0, panel_.cols, leaf_width, factor_leaf,
            [&](Block<const T> lower, Block<T> upper) {
                // For a few columns, the usual solver would take the scratch memory.
                const codelets::Trsm<T> trsm{Triangle::lower, Diagonal::unit};
                upper.cols > codelets::Trsm<T>::few_columns
                    ? trsm.cuda(stream_, lower, upper)
                    : trsm.cuda_if(stream_, nullptr, lower, upper, upper);
                after_solve(upper);
            },
            [&](Block<const T> a, Block<const T> b, Block<T> c) {
                cublas::gemm(stream_, T(-1), a, b, T(1), c, math);
            });
    }

    void resolve_swaps() const {
        constexpr int threads = 128;
        launch(stream_, resolve_each_swap<int>,
               {ceil_div(panel_.cols, threads), threads, panel_.cols * sizeof(int)}, pivots_);
    }

private:
    gpu::Stream& stream_;
    Block<T> panel_;
    codelets::Pivots<int> pivots_;
    Plan<S> plan_;
    Posts<S>* relay_;  // each block's posts follow it
    void* spilled_;
};

}  // namespace inlay::kernel::panel
