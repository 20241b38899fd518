#include "algorithms/eigen/tridiagonal.hpp"

#include "algorithms/common/host_columns.hpp"
#include "algorithms/eigen/eigen_plan.hpp"
#include "codelets/eigen/apply_bundles.hpp"
#include "codelets/eigen/chase_bulges.hpp"

namespace inlay {
namespace {

Distribution tiles_of_bundles(Index order, const std::vector<Range>& batches,
                              const std::vector<int>& ranks) {
    std::vector<Strip> strips;
    Index so_far = 0;
    for (const Range& batch : batches) {
        const Index count = codelets::Sweeps{order - batch.begin, batch.size()}.bundles();
        strips.push_back({Range{so_far, so_far + count}, int(strips.size() % ranks.size())});
        so_far += count;
    }
    return {Axis(codelets::Bundle::entries, uncut, 1), Axis(std::move(strips)),
            ProcessGrid(1, int(ranks.size()), ranks)};
}

}  // namespace

template <class T>
TridiagonalReduction<T>::TridiagonalReduction(Graph& graph, Tile<T> band, bool keeps_q)
    : graph_(graph) {
    const Index n = band.cols();
    const Index in_a_batch = keeps_q ? sweeps_in_a_batch(n, graph.ranks().size()) : n;
    batches_ = cut_up({0, n - 1}, in_a_batch);
    if (keeps_q)
        bundles_ =
            graph.matrix<T>(tiles_of_bundles(n, batches_, all_ranks(graph)), Layout::column_major);

    const auto all_cores = graph.with_priority(Priority{0, false, graph.core_count()});
    const ColumnSums<Wide<T>> diagonals({n, 2});
    for (std::size_t i = 0; i < batches_.size(); ++i) {
        const Range batch = batches_[i];
        const codelets::ChaseBulges<T> chase{batch.size()};
        if (bundles_) {
            const Tile<T> bundles =
                bundles_->tile(bundles_->row_strips().front(), bundles_->col_strips()[i]);
            band = send_to(graph, band, bundles.rank);
            graph.submit(chase, readwrite(band), write(bundles));
        } else {
            graph.submit(chase, readwrite(band));
        }
        const Range finished{batch.begin, i + 1 == batches_.size() ? n : batch.end};
        diagonals.add(graph, pack(graph, band.transposed(), Route::all_of({finished.size(), 2})),
                      finished, Range{0, 2});
        band = band.sub({0, band.rows()}, {batch.size(), band.cols()});
    }
    const ColumnsOf<Wide<T>> found = diagonals.total(graph);
    for (Index i = 0; i < n; ++i) {
        matrix_.diagonal.push_back(std::real(found[0][i]));
        matrix_.subdiagonal.push_back(std::real(found[1][i]));
    }
}

template <class T>
void TridiagonalReduction<T>::apply_q(const TiledMatrix<T>& z) const {
    const TiledMatrix<T>& all = bundles_.value();
    const std::vector<Strip> cols = all.col_strips();
    for (std::size_t i = batches_.size(); i-- > 0;) {
        const Tile<T> bundles = on_all_ranks(graph_, all.tile(all.row_strips().front(), cols[i]));
        z.below(batches_[i].begin)
            .for_each_local_tile([&](const Tile<T>& slab, const Strip&, const Strip&) {
                graph_.submit(codelets::ApplyBundles<T>{batches_[i].size()}, read(bundles),
                              readwrite(slab));
            });
    }
}

#define INSTANTIATE(T) template class TridiagonalReduction<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
