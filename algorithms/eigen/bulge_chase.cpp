#include "algorithms/eigen/bulge_chase.hpp"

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
BulgeChase<T>::BulgeChase(Graph& graph, codelets::BandKind kind, Tile<T> band,
                          bool keeps_reflectors)
    : graph_(graph) {
    const Index n = band.cols();
    batches_ =
        cut_up({0, n - 1}, keeps_reflectors ? sweeps_in_a_batch(n, graph.ranks().size()) : n);
    const int sets = !keeps_reflectors ? 0 : kind == codelets::BandKind::hermitian ? 1 : 2;
    for (int set = 0; set < sets; ++set) {
        bundles_.push_back(
            graph.matrix<T>(tiles_of_bundles(n, batches_, all_ranks(graph)), Layout::column_major));
    }

    const auto all_cores = graph.with_priority(Priority{0, false, graph.core_count()});
    const ColumnSums<Wide<T>> diagonals({n, 2});
    for (std::size_t i = 0; i < batches_.size(); ++i) {
        const Range batch = batches_[i];
        const codelets::ChaseBulges<T> chase{kind, batch.size()};
        const auto of_set = [&](int set) {
            const TiledMatrix<T>& all = bundles_[set];
            return all.tile(all.row_strips().front(), all.col_strips()[i]);
        };
        if (sets > 0) band = send_to(graph, band, of_set(0).rank);
        if (sets == 0) graph.submit(chase, readwrite(band));
        if (sets == 1) graph.submit(chase, readwrite(band), write(of_set(0)));
        if (sets == 2) graph.submit(chase, readwrite(band), write(of_set(0)), write(of_set(1)));
        const Tile<T> by_diagonals = band.below(codelets::rows_above(kind)).transposed();
        const Range finished{batch.begin, i + 1 == batches_.size() ? n : batch.end};
        diagonals.add(graph, pack(graph, by_diagonals, Route::all_of({finished.size(), 2})),
                      finished, Range{0, 2});
        band = band.sub({0, band.rows()}, {batch.size(), band.cols()});
    }
    const ColumnsOf<Wide<T>> found = diagonals.total(graph);
    for (Index i = 0; i < n; ++i) {
        matrix_.diagonal.push_back(std::real(found[0][i]));
        matrix_.beside.push_back(std::real(found[1][i]));
    }
}

template <class T>
void BulgeChase<T>::apply(const TiledMatrix<T>& all, const TiledMatrix<T>& z) const {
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

#define INSTANTIATE(T) template class BulgeChase<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
