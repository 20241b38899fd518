#pragma once
// The eigensolver and the SVD work in slabs: column-major tiles of whole columns.

#include <map>

#include "algorithms/common/host_value.hpp"
#include "algorithms/common/movement.hpp"
#include "algorithms/eigen/eigen_plan.hpp"
#include "codelets/entrywise/scale.hpp"

namespace inlay {

/// Its slabs go round all the ranks. Its blocks are square, so that its transpose has panels too.
template <class T>
TiledMatrix<T> matrix_of_slabs(Graph& graph, Shape shape, Index width) {
    const std::vector<int> ranks = all_ranks(graph);
    const auto owners =
        deal_blocks(ceil_div(shape.cols, width), std::vector<double>(ranks.size(), 1));
    return graph.matrix<T>(
        {Axis(shape.rows, width, Axis::all_blocks), Axis(shape.cols, width, 1, owners),
         ProcessGrid(1, int(ranks.size()), ranks)},
        Layout::column_major);
}

/// While its result lives, the graph has the workspace for the stages on so many rows.
template <class T>
auto make_room_for_stages(Graph& graph, Index rows) {
    return graph.with_workspace(std::size_t(eigen_temporaries(
        rows, sizeof(T), {graph.core_count(), graph.gpu_count()}, graph.ranks().size())));
}

/// While its result lives, tasks are those of a band reduction that all the next ones wait for.
inline auto on_chain(Graph& graph, int cores) {
    return graph.with_priority(Priority{1, true, cores});
}

/// Lets `form` write the target's vectors in slabs, which are its own tiles if they will do.
/// `width` is the plan's.
template <class T, class Form>
void form_in_slabs(Graph& graph, const TiledMatrix<T>& target, Index width, Form form) {
    if (graph.ranks().size() == 1 && target.layout() == Layout::column_major &&
        target.row_strips().size() == 1)
        return form(target);
    const auto slabs = matrix_of_slabs<T>(graph, target.shape(), slab_width(target.shape(), width));
    form(slabs);
    copy(graph, slabs, target);
}

/// A sum with a term for each of A's slabs, on all ranks. `add(slab, its columns, sum)` submits a
/// term. Each worker has a sum of its own.
template <class T, class Add>
Tile<T> sum_over_slabs(Graph& graph, const TiledMatrix<T>& a, Shape shape, Add add) {
    const Index lanes = graph.has_gpus() ? tuning::sums_on_a_gpu : graph.core_count();
    std::vector<Tile<T>> sums;
    const auto add_sum = [&](int gpu) {
        sums.push_back(replica<T>(graph, shape, gpu));
        graph.submit(codelets::Scale<T>{0}, write(sums.back()));
    };
    std::map<int, Index> slabs_so_far;
    std::map<std::pair<int, Index>, std::size_t> sum_of_lane;
    a.for_each_local_tile([&](const Tile<T>& slab, const Strip& /*rows*/, const Strip& cols) {
        // A triangle's slabs get shorter, so they are dealt back and forth.
        const int gpu = slab.buffer->preferred_gpu();
        const Index turn = slabs_so_far[gpu]++ % (2 * lanes);
        const auto [sum, is_new] =
            sum_of_lane.try_emplace({gpu, std::min(turn, 2 * lanes - 1 - turn)}, sums.size());
        if (is_new) add_sum(gpu);
        add(slab, cols.indices.hull(), sums[sum->second]);
    });
    if (sums.empty()) add_sum(no_gpu);
    for (std::size_t step = 1; step < sums.size(); step *= 2) {
        for (std::size_t i = 0; i + step < sums.size(); i += 2 * step)
            add_to(graph, sums[i + step], sums[i]);
    }
    add_up_over_ranks(graph, sums.front());
    return sums.front();
}

/// A column-major copy of a panel. Rows of zeros make a wide one square, and its surplus reflectors
/// then do nothing.
template <class T>
Tile<T> copy_to_factor(Graph& graph, const TiledMatrix<T>& panel) {
    if (panel.empty()) return {};
    const auto copy = graph.temporary<T>(panel.owner_of(0, 0),
                                         {std::max(panel.rows(), panel.cols()), panel.cols()},
                                         Layout::column_major);
    graph.submit(codelets::Scale<T>{0}, write(copy.below(panel.rows())));
    collect_into(graph, panel, panel.all_rows(), panel.all_cols(), copy.top(panel.rows()));
    return copy;
}

/// The diagonal of a panel's T becomes the tau from number `first` on, as far as there are any.
template <class T>
void take_tau(Graph& graph, const Tile<T>& t, const HostValue<std::vector<T>>& tau, Index first) {
    tau.take_in(graph, t, [first](std::vector<T>& all, Block<const T> found) {
        for (Index i = 0; i < std::min(found.rows, std::ssize(all) - first); ++i)
            all[first + i] = found(i, i);
    });
}

}  // namespace inlay
