#include "algorithms/common/norm.hpp"

#include <map>
#include <span>

#include "codelets/entrywise/largest.hpp"
#include "codelets/entrywise/row_norms.hpp"

namespace inlay {
namespace {

using codelets::VectorNorm;

double join_all(VectorNorm kind, std::span<const double> norms) {
    double all = 0;
    for (const double norm : norms) all = codelets::join_norms(kind, all, norm);
    return all;
}

template <class T>
Tile<double> norms_of_rows(Graph& graph, VectorNorm kind, const Tile<T>& tile) {
    auto norms = graph.temporary<double>(tile.rank, {tile.rows(), 1}, Layout::column_major);
    graph.submit(codelets::RowNorms<T>{kind}, read(tile), write(norms));
    return norms;
}

/// Calls `visit(sums, rows)` for a few rows at a time, with the total of `sums_of(tile, its
/// columns)` along them. Each rank adds up its own tiles', and then one rank adds up the ranks'.
template <class T, class SumsOf, class Visit>
void for_each_row_sums(Graph& graph, const TiledMatrix<T>& a, SumsOf sums_of, Visit visit) {
    if (a.empty()) return;
    const std::vector<Strip> cols = a.col_strips();
    for (const Strip& strip : a.row_strips()) {
        for (const Strip& row : strip.pieces()) {
            std::map<int, Tile<double>> by_rank;
            for (const Strip& col : cols) {
                const Tile<double> sums = sums_of(a.stored().tile(row, col), col.indices);
                if (const auto [own, first] = by_rank.try_emplace(sums.rank, sums); !first)
                    add_to(graph, sums, own->second);
            }
            const Tile<double> total = by_rank.extract(by_rank.begin()).mapped();
            for (const auto& [rank, sums] : by_rank) add_to(graph, sums, total);
            if (total.is_local()) visit(total, row.indices);
        }
    }
}

template <class T>
auto plain_sums(Graph& graph) {
    return [&graph](const Tile<T>& tile, const IndexSet& /*cols*/) {
        return norms_of_rows(graph, VectorNorm::one, tile);
    };
}

}  // namespace

/// One norm of all the numbers that the ranks take in.
class JoinedNorm {
public:
    explicit JoinedNorm(VectorNorm kind) : kind_(kind) {}

    void take_in(Graph& graph, const Tile<double>& column) const {
        own_.take_in(graph, column, [kind = kind_](double& norm, Block<const double> found) {
            const double part = join_all(kind, {found.data, std::size_t(found.rows)});
            norm = codelets::join_norms(kind, norm, part);
        });
    }
    /// With no entries it is 1, so that no algorithm takes its shortcut for a matrix of zeros.
    double of_all_ranks(Graph& graph) const {
        const Column of_each = ColumnSums<double>::from_each_rank(graph, own_.wait(graph));
        return graph.has_entries() ? join_all(kind_, of_each) : 1;
    }

private:
    VectorNorm kind_;
    HostValue<double> own_{0};
};

template <class T>
double norm(Graph& graph, Norm kind, const TiledMatrix<T>& a) {
    if (kind == Norm::one) return norm(graph, Norm::infinity, a.transposed());
    const VectorNorm of_parts = kind == Norm::frobenius ? VectorNorm::two : VectorNorm::max;
    const JoinedNorm all(of_parts);
    if (kind == Norm::infinity) {
        for_each_row_sums(
            graph, a, plain_sums<T>(graph),
            [&](const Tile<double>& sums, const IndexSet&) { all.take_in(graph, sums); });
    } else {
        a.stored().for_each_local_piece([&](const Tile<T>& piece, const Strip&, const Strip&) {
            all.take_in(graph, norms_of_rows(graph, of_parts, piece));
        });
    }
    return all.of_all_ranks(graph);
}

template <class T>
std::vector<double> row_sums(Graph& graph, const TiledMatrix<T>& a) {
    const ColumnSums<double> all({a.rows(), 1});
    for_each_row_sums(graph, a, plain_sums<T>(graph),
                      [&](const Tile<double>& sums, const IndexSet& rows) {
                          all.add(graph, sums, rows, Range{0, 1});
                      });
    return std::move(all.total(graph).front());
}

template <class T>
ColumnsOf<double> weighted_row_sums(Graph& graph, const TiledMatrix<T>& a,
                                    std::optional<Triangle> hermitian,
                                    const ColumnsOf<double>& weights) {
    const auto parts = [&](const auto& visit) {
        if (!hermitian) return visit(a, a.all_rows(), a.all_cols());
        Triangles<T>::for_each_mirrored_part(graph, *hermitian, true, a, visit);
    };
    return weighted_row_sums_of_parts<T>(graph, a.rows(), parts, weights);
}

template <class T>
ColumnsOf<double> weighted_row_sums_of_parts(Graph& graph, Index height, const PartsOf<T>& parts,
                                             const ColumnsOf<double>& weights) {
    const Index count = std::ssize(weights);
    const ColumnSums<double> all({height, count});
    parts([&](const TiledMatrix<T>& part, Range down, Range across) {
        const auto sums_of = [&](const Tile<T>& tile, const IndexSet& cols) {
            auto sums =
                graph.temporary<double>(tile.rank, {tile.rows(), count}, Layout::column_major);
            graph.submit(codelets::WeightedRowSums<T>{}, read(tile),
                         read(columns_tile<double>(graph, tile.rank, weights, cols, across.begin)),
                         write(sums));
            return sums;
        };
        for_each_row_sums(graph, part, sums_of,
                          [&](const Tile<double>& sums, const IndexSet& rows) {
                              all.add(graph, sums, rows, Range{0, count}, down.begin);
                          });
    });
    return all.total(graph);
}

template <class T>
double largest_part(Graph& graph, const TiledMatrix<T>& a) {
    const JoinedNorm all(VectorNorm::max);
    a.for_each_local_tile([&](const Tile<T>& tile, const Strip&, const Strip&) {
        const auto own = graph.temporary<double>(tile.rank, {1, 1}, Layout::column_major);
        graph.submit(codelets::Largest<T>{}, read(tile), write(own));
        all.take_in(graph, own);
    });
    return all.of_all_ranks(graph);
}

#define INSTANTIATE(T)                                                              \
    template decltype(largest_part<T>) largest_part<T>;                             \
    template decltype(norm<T>) norm<T>;                                             \
    template decltype(weighted_row_sums<T>) weighted_row_sums<T>;                   \
    template decltype(weighted_row_sums_of_parts<T>) weighted_row_sums_of_parts<T>; \
    template decltype(row_sums<T>) row_sums<T>;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
