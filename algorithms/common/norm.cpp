#include "algorithms/common/norm.hpp"

#include <map>
#include <span>

#include "algorithms/common/host_record.hpp"
#include "codelets/entrywise/largest.hpp"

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

/// Calls `visit(sums, rows)` with the 1-norms of a few rows at a time. Each rank adds up its own
/// tiles', and then one rank adds up the ranks'.
template <class T, class Visit>
void for_each_row_sums(Graph& graph, const TiledMatrix<T>& a, Visit visit) {
    if (a.empty()) return;
    const std::vector<Strip> cols = a.col_strips();
    for (const Strip& strip : a.row_strips()) {
        for (const Strip& row : strip.pieces()) {
            const Route add{{{0, 0, row.indices.size()}}, {{0, 0, 1}}, Merge::add};
            std::map<int, Tile<double>> by_rank;
            for (const Strip& col : cols) {
                const Tile<double> sums = norms_of_rows(graph, VectorNorm::one, a.tile(row, col));
                if (const auto [own, first] = by_rank.try_emplace(sums.rank, sums); !first)
                    move_entries(graph, sums, own->second, add);
            }
            const Tile<double> total = by_rank.extract(by_rank.begin()).mapped();
            for (const auto& [rank, sums] : by_rank) move_entries(graph, sums, total, add);
            if (total.is_local()) visit(total, row.indices);
        }
    }
}

}  // namespace

std::size_t PendingNorm::expect_part() {
    const std::scoped_lock lock(mutex_);
    parts_.push_back(0);
    return parts_.size() - 1;
}

void PendingNorm::set_part(std::size_t part, Block<const double> row_norms) {
    const double norm = join_all(kind_, {row_norms.data, std::size_t(row_norms.rows)});
    const std::scoped_lock lock(mutex_);
    parts_[part] = norm;
}

double PendingNorm::value(const Communicator& ranks) const {
    return join_all(kind_, ranks.from_each(join_all(kind_, parts_)));
}

template <class T>
std::shared_ptr<const PendingNorm> norm(Graph& graph, Norm kind, const TiledMatrix<T>& a) {
    if (kind == Norm::one) return norm(graph, Norm::infinity, a.transposed());
    const VectorNorm of_parts = kind == Norm::frobenius ? VectorNorm::two : VectorNorm::max;
    auto pending = std::make_shared<PendingNorm>(of_parts);
    const auto take_in = [&](const Tile<double>& row_norms, const auto&... /*where*/) {
        graph.on_host(read(row_norms), [pending, part = pending->expect_part()](auto values) {
            pending->set_part(part, values);
        });
    };
    if (kind == Norm::infinity) {
        for_each_row_sums(graph, a, take_in);
    } else {
        a.for_each_local_piece([&](const Tile<T>& piece, const Strip&, const Strip&) {
            take_in(norms_of_rows(graph, of_parts, piece));
        });
    }
    return pending;
}

template <class T>
std::vector<double> row_sums(Graph& graph, const TiledMatrix<T>& a) {
    const auto all = std::make_shared<std::vector<double>>(a.rows());
    for_each_row_sums(graph, a, [&](const Tile<double>& sums, const IndexSet& rows) {
        graph.on_host(read(sums), [all, rows](Block<const double> values) {
            for (const Run& run : match(rows, Range{0, std::ssize(*all)}))
                std::copy_n(values.data + run.from, run.length, all->begin() + run.to);
        });
    });
    graph.wait();
    graph.ranks().sum(*all);
    return std::move(*all);
}

template <class T>
double largest_part(Graph& graph, const TiledMatrix<T>& a) {
    const auto here = std::make_shared<PendingNorm>(VectorNorm::max);
    const auto number_on = [&](int rank) {
        return graph.temporary<double>(rank, {1, 1}, Layout::column_major);
    };
    a.for_each_local_tile([&](const Tile<T>& tile, const Strip&, const Strip&) {
        const Tile<double> own = number_on(tile.rank);
        graph.submit(codelets::Largest<T>{}, read(tile), write(own));
        graph.on_host(read(own), [here, part = here->expect_part()](auto found) {
            here->set_part(part, found);
        });
    });
    graph.drain();
    const std::vector<int>& ranks = a.grid().ranks();
    const auto by_rank = std::make_shared<HostRecord<double>>(std::ssize(ranks));
    for (Index i = 0; i < std::ssize(ranks); ++i) {
        const Tile<double> own = number_on(ranks[i]);
        graph.on_host(write(own), [here](Block<double> number) { *number.data = here->value({}); });
        by_rank->take_in(graph, own, i, a.grid());
    }
    by_rank->wait(graph);
    return std::ranges::max(by_rank->values());
}

#define INSTANTIATE(T)                                                                     \
    template double largest_part(Graph&, const TiledMatrix<T>&);                           \
    template std::shared_ptr<const PendingNorm> norm(Graph&, Norm, const TiledMatrix<T>&); \
    template std::vector<double> row_sums(Graph&, const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
