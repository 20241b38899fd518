#include "algorithms/common/norm.hpp"

#include <deque>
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

/// Calls `visit(sums, rows)` for a few rows at a time, with the total of `sums_of(tile, its
/// columns)` along them. Each rank adds up its own tiles', and then one rank adds up the ranks'.
template <class T, class SumsOf, class Visit>
void for_each_row_sums(Graph& graph, const TiledMatrix<T>& a, SumsOf sums_of, Visit visit) {
    if (a.empty()) return;
    const std::vector<Strip> cols = a.col_strips();
    const auto add = [&](const Tile<double>& sums, const Tile<double>& total) {
        Route route = Route::all_of(sums.shape());
        route.merge = Merge::add;
        move_entries(graph, sums, total, route);
    };
    for (const Strip& strip : a.row_strips()) {
        for (const Strip& row : strip.pieces()) {
            std::map<int, Tile<double>> by_rank;
            for (const Strip& col : cols) {
                const Tile<double> sums = sums_of(a.stored().tile(row, col), col.indices);
                if (const auto [own, first] = by_rank.try_emplace(sums.rank, sums); !first)
                    add(sums, own->second);
            }
            const Tile<double> total = by_rank.extract(by_rank.begin()).mapped();
            for (const auto& [rank, sums] : by_rank) add(sums, total);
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

/// Brings sums to the host. They are added up in the order in which they were asked for.
class GatheredSums {
public:
    /// For these rows, counted from `first`.
    void take_in(Graph& graph, const Tile<double>& sums, Index first, const IndexSet& rows) {
        Part& part = parts_->emplace_back(Part{first, rows, Column(sums.rows() * sums.cols())});
        graph.on_host(read(sums), [kept = parts_, &part](Block<const double> found) {
            found.for_each([&](Index i, Index j) { part.sums[j * found.rows + i] = found(i, j); });
        });
    }

    /// On every rank. It waits for the graph.
    ColumnsOf<double> total(Graph& graph, Shape shape) const {
        graph.wait();
        ColumnsOf<double> all(shape.cols, Column(shape.rows));
        for (const Part& part : *parts_) {
            auto next = part.sums.begin();
            for (Column& column : all) {
                for (const Range& range : part.rows.ranges()) {
                    for (Index i = range.begin; i < range.end; ++i)
                        column[part.first + i] += *next++;
                }
            }
        }
        for (Column& column : all) graph.ranks().sum(column);
        return all;
    }

private:
    struct Part {
        Index first;
        IndexSet rows;
        Column sums;
    };
    std::shared_ptr<std::deque<Part>> parts_ = std::make_shared<std::deque<Part>>();
};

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
        for_each_row_sums(graph, a, plain_sums<T>(graph), take_in);
    } else {
        a.stored().for_each_local_piece([&](const Tile<T>& piece, const Strip&, const Strip&) {
            take_in(norms_of_rows(graph, of_parts, piece));
        });
    }
    return pending;
}

template <class T>
std::vector<double> row_sums(Graph& graph, const TiledMatrix<T>& a) {
    GatheredSums all;
    for_each_row_sums(
        graph, a, plain_sums<T>(graph),
        [&](const Tile<double>& sums, const IndexSet& rows) { all.take_in(graph, sums, 0, rows); });
    return std::move(all.total(graph, {a.rows(), 1}).front());
}

template <class T>
ColumnsOf<double> weighted_row_sums(Graph& graph, const TiledMatrix<T>& a,
                                    std::optional<Triangle> hermitian,
                                    const ColumnsOf<double>& weights) {
    const Index count = std::ssize(weights);
    GatheredSums all;
    const auto add_part = [&](const TiledMatrix<T>& part, Range down, Range across) {
        const auto sums_of = [&](const Tile<T>& tile, const IndexSet& cols) {
            auto sums =
                graph.temporary<double>(tile.rank, {tile.rows(), count}, Layout::column_major);
            graph.submit(codelets::WeightedRowSums<T>{}, read(tile),
                         read(columns_tile(graph, tile.rank, weights, cols, across.begin)),
                         write(sums));
            return sums;
        };
        for_each_row_sums(graph, part, sums_of,
                          [&](const Tile<double>& sums, const IndexSet& rows) {
                              all.take_in(graph, sums, down.begin, rows);
                          });
    };
    if (hermitian) {
        Triangles<T>::for_each_mirrored_part(graph, *hermitian, true, a, add_part);
    } else {
        add_part(a, a.all_rows(), a.all_cols());
    }
    return all.total(graph, {a.rows(), count});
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
    template ColumnsOf<double> weighted_row_sums(                                          \
        Graph&, const TiledMatrix<T>&, std::optional<Triangle>, const ColumnsOf<double>&); \
    template std::vector<double> row_sums(Graph&, const TiledMatrix<T>&);
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
