#include "algorithms/norm.hpp"

namespace inlay {

using codelets::join_norms;
using codelets::VectorNorm;

void PendingNorm::join(const IndexSet& rows, const double* norms) {
    const std::scoped_lock lock(mutex_);
    for (const Range& range : rows.ranges()) {
        for (Index row = range.begin; row < range.end; ++row) {
            row_norms_[row] = join_norms(kind_, row_norms_[row], *norms++);
        }
    }
}

std::vector<double> PendingNorm::row_sums(const Communicator& ranks) const {
    std::vector<double> sums = row_norms_;
    ranks.sum(sums);
    return sums;
}

double PendingNorm::value(const Communicator& ranks) const {
    const auto join_all = [](VectorNorm kind, const std::vector<double>& norms) {
        double all = 0;
        for (const double norm : norms) all = join_norms(kind, all, norm);
        return all;
    };
    if (kind_ == VectorNorm::one) return join_all(VectorNorm::max, row_sums(ranks));
    std::vector<double> by_rank(ranks.size());
    by_rank[ranks.rank()] = join_all(kind_, row_norms_);
    ranks.sum(by_rank);
    return join_all(kind_, by_rank);
}

template <class T>
std::shared_ptr<const PendingNorm> norm(Graph& graph, Norm kind, const TiledMatrix<T>& a) {
    if (kind == Norm::one) return norm(graph, Norm::infinity, a.transposed());
    const VectorNorm of_rows = kind == Norm::infinity    ? VectorNorm::one
                               : kind == Norm::frobenius ? VectorNorm::two
                                                         : VectorNorm::max;
    auto pending = std::make_shared<PendingNorm>(of_rows, a.rows());
    a.for_each_tile_of(graph.rank(), [&](const Tile<T>& tile, const Strip& row, const Strip&) {
        const auto norms =
            graph.temporary<double>(tile.rank, {tile.rows(), 1}, Layout::column_major);
        graph.submit(codelets::RowNorms<T>{of_rows}, read(tile), write(norms));
        graph.on_host(read(norms), [pending, rows = row.indices](Block<const double> values) {
            pending->join(rows, values.data);
        });
    });
    return pending;
}

#define INSTANTIATE(T) \
    template std::shared_ptr<const PendingNorm> norm(Graph&, Norm, const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
