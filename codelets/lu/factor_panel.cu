#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/panel_leaf.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

template <class S>
struct Plan {
    void (*function)(panel::Leaf<S>, Posts<S>*, Pivots<int>);
    int width;
    int rows_per_thread;
    std::size_t spilled_row_bytes = 0;
    int cluster = 0;  ///< The most blocks.
};

/// A thread has registers for so many entries, so leaves narrow as the panel grows.
template <class S>
Plan<S> plan_for_full_blocks(Index rows, const gpu::Stream& stream) {
    constexpr int widest = sizeof(S) > 8 ? 16 : 32;
    constexpr int spilled = 4;  // each of its columns reads and writes them all
    const Index blocks = stream.multiprocessors();
    const int needed = narrow(ceil_div(rows, blocks * panel::most_threads));
    if (needed <= 1) return {panel::factor_leaf<S, widest, 1>, widest, 1};
    if (needed <= 2) return {panel::factor_leaf<S, widest / 2, 2>, widest / 2, 2};
    if (needed <= 4) return {panel::factor_leaf<S, widest / 4, 4>, widest / 4, 4};
    return {panel::factor_leaf<S, spilled, 0>, spilled, needed,
            sizeof(panel::SpilledRows<S, spilled>) / panel::most_threads};
}

/// A cluster's blocks may be so small that each thread has twice the registers.
template <class S>
Plan<S> plan_for(Index rows, const gpu::Stream& stream) {
    const auto with_cluster = [&](Plan<S> plan, int threads) {
        plan.cluster =
            std::min(Shortlist<S>::capacity, largest_cluster(stream, plan.function, threads));
        return plan;
    };
    if constexpr (sizeof(S) > 8) {
        constexpr int threads = panel::most_threads / 2;
        const Plan<S> wide = with_cluster({panel::factor_leaf<S, 32, 1, threads>, 32, 1}, threads);
        if (wide.cluster >= 2 && rows <= Index{threads} * wide.cluster) return wide;
    }
    return with_cluster(plan_for_full_blocks<S>(rows, stream), panel::most_threads);
}

/// The warps of a block queue for its shared memory, so a cluster spreads its rows thinly. Blocks
/// with no rows still help to swap, and one block alone may not send messages.
Launch leaf_launch(Index needed_threads, Index cols, int cluster) {
    const Index full_blocks = ceil_div(needed_threads, panel::most_threads);
    if (std::max<Index>(2, full_blocks) > cluster)
        return {full_blocks, panel::most_threads, 0, Blocks::one_grid};
    constexpr Index fewest_threads = 128;
    const Index threads =
        std::max(fewest_threads, round_up(ceil_div(needed_threads, cluster), warp_size));
    constexpr Index batches = 3;  // for a warp, as each further block slows the elections
    const Index swappers = ceil_div(cols, threads / warp_size * batches * panel::swap_batch);
    return {std::clamp<Index>(std::max(ceil_div(needed_threads, threads), swappers), 2, cluster),
            int(threads), 0, Blocks::one_cluster};
}

}  // namespace

template <class T>
void FactorPanel<T>::cuda(gpu::Stream& stream, Block<T> panel, Block<int> table) const {
    using S = Native<T>;
    const Pivots<int> pivots{table};
    const Plan<S> plan = plan_for<S>(panel.rows, stream);
    const Index rows_per_block = Index{plan.rows_per_thread} * panel::most_threads;
    const int cluster = plan.cluster;
    const Index most_blocks = std::max<Index>(cluster, ceil_div(panel.rows, rows_per_block));
    auto* posts = static_cast<Posts<S>*>(
        stream.scratch(most_blocks * (sizeof(Posts<S>) + rows_per_block * plan.spilled_row_bytes)));
    const auto launch_from = [&](Index first) {
        return leaf_launch(ceil_div(panel.rows - first, plan.rows_per_thread), panel.cols, cluster);
    };
    if (launch_from(0).together == Blocks::one_grid)
        zero(stream, posts, most_blocks * sizeof(Posts<S>));
    panel::factor_on_gpu(stream, panel, pivots, math, plan.width, [&](Index first, Index width) {
        const Launch how = launch_from(first);
        launch(
            stream, plan.function, how,
            {on_device(panel), int(first), int(width), plan.rows_per_thread, posts + most_blocks},
            how.together == Blocks::one_grid ? posts : nullptr, pivots);
    });
}

INLAY_INSTANTIATE(FactorPanel);

}  // namespace inlay::codelets
