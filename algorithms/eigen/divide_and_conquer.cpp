#include "algorithms/eigen/divide_and_conquer.hpp"

#include "algorithms/eigen/eigen_plan.hpp"
#include "codelets/eigen/apply_merges.hpp"
#include "codelets/eigen/leaves.hpp"
#include "codelets/eigen/secular.hpp"
#include "codelets/entrywise/convert.hpp"

namespace inlay {
namespace {

/// Two or more, and a power of two.
std::vector<Range> leaves_of(Index order, Index largest) {
    const auto count =
        Index(std::bit_ceil(std::size_t(std::max<Index>(2, ceil_div(order, largest)))));
    const Index aligned = order >= 16 * count ? 8 : 1;
    std::vector<Range> leaves;
    for (Index i = 1; i <= count; ++i)
        leaves.push_back({i == 1 ? 0 : leaves.back().end,
                          std::min(order, round_up(i * order / count, aligned))});
    return leaves;
}

}  // namespace

DivideAndConquer::DivideAndConquer(Graph& graph, CondensedForm matrix, Settings settings)
    : graph_(graph),
      bidiagonal_(settings.bidiagonal),
      leaves_(leaves_of(std::ssize(matrix.diagonal), settings.largest_leaf)) {
    const auto all_cores = graph.with_priority(Priority{0, false, graph.core_count()});
    // Each coupling is taken out as a matrix of rank one. A bidiagonal leaf leaves out a row
    // instead.
    for (const Range& leaf : std::span(leaves_).subspan(bidiagonal_ ? leaves_.size() : 1)) {
        for (const Index row : {leaf.begin - 1, leaf.begin})
            matrix.diagonal[row] -= std::abs(matrix.beside[leaf.begin - 1]);
    }
    std::vector<EigenpairEnds> pairs = solve_leaves(matrix, settings.keeps_vectors);
    for (std::vector<Range> blocks = leaves_; blocks.size() > 1; blocks.resize(blocks.size() / 2)) {
        Deflation deflation(pairs, graph.has_entries() ? settings.roundoff : -1);
        for (std::size_t i = 0; i < blocks.size(); i += 2) {
            const Index row = blocks[i].end - 1;
            bidiagonal_ ? deflation.merge_bidiagonal(blocks[i], blocks[i + 1], matrix.diagonal[row],
                                                     matrix.beside[row])
                        : deflation.merge_tridiagonal(blocks[i], blocks[i + 1], matrix.beside[row]);
            blocks[i / 2] = {blocks[i].begin, blocks[i + 1].end};
        }
        levels_.push_back(complete(deflation));
    }
    rows_.resize(pairs.size());
    std::iota(rows_.begin(), rows_.end(), 0);
    std::ranges::stable_sort(rows_, {}, [&](int row) { return pairs[row].value; });
    if (bidiagonal_) std::ranges::reverse(rows_);
    for (const int row : rows_) values_.push_back(pairs[row].value);
}

std::vector<EigenpairEnds> DivideAndConquer::solve_leaves(const CondensedForm& torn,
                                                          bool keeps_vectors) {
    using codelets::SolveLeaves;
    const Range rows{0, std::ssize(torn.diagonal)};
    const Index widest = keeps_vectors ? std::ranges::max(leaves_, {}, &Range::size).size() : 0;
    const auto found = replica<double>(
        graph_, {rows.size(), SolveLeaves::vectors + (bidiagonal_ ? 2 : 1) * widest});
    const Range own = own_share(graph_, std::ssize(leaves_));
    const auto on_cores =
        graph_.with_placement(graph_.has_cores() ? Placement::on_cores() : Placement::on_gpus());
    graph_.submit(SolveLeaves{bidiagonal_,
                              torn.diagonal,
                              torn.beside,
                              {leaves_.begin() + own.begin, leaves_.begin() + own.end}},
                  write(found));
    add_up_over_ranks(graph_, found);
    leaves_vectors_ = found.sub(rows, {SolveLeaves::vectors, found.cols()});

    const auto ends = entries_of_replica(graph_, found.sub(rows, {0, SolveLeaves::vectors}));
    std::vector<EigenpairEnds> pairs(rows.size());
    for (Index i = 0; i < rows.size(); ++i)
        pairs[i] = {ends[i], ends[i + rows.size()], ends[i + 2 * rows.size()]};
    return pairs;
}

/// The ranks share the rows of each pass.
DivideAndConquer::Level DivideAndConquer::complete(Deflation& deflation) const {
    using codelets::SecularPass;
    using codelets::Vectors;
    const Vectors vectors = bidiagonal_ ? Vectors::right : Vectors::eigen;
    const ColumnsOf<double>& begun = deflation.table();
    const Range rows{0, std::ssize(begun.front())};
    const Range cols{0, std::ssize(begun)};
    const auto table = replica<double>(graph_, {rows.size(), cols.size()});
    write_tile<double, double>(graph_, begun, listed(rows), cols, table);
    double terms = 0;
    for (const Range& merge : deflation.merges())
        terms += Shape{merge.size(), merge.size()}.entries();
    if (terms > 0) {
        for (const auto pass : {SecularPass::roots, SecularPass::restored, SecularPass::ends}) {
            const codelets::Secular secular{vectors, pass, own_share(graph_, rows.size()),
                                            terms / graph_.ranks().size()};
            graph_.submit(secular, readwrite(table));
            add_up_over_ranks(graph_, table.sub(rows, secular.columns()));
        }
        const std::vector<double> completed = entries_of_replica(graph_, table);
        deflation.finish({{completed.data(), rows.size(), cols.size(), rows.size()}, vectors});
    }
    return {table, deflation.merges(), deflation.rotations(vectors),
            deflation.rotations(Vectors::left)};
}

template <class T>
void DivideAndConquer::form_vectors(codelets::Vectors which, Index first,
                                    const TiledMatrix<T>& z) const {
    using R = Real<T>;
    const bool left = which == codelets::Vectors::left;
    const Index widest = leaves_vectors_.cols() / (bidiagonal_ ? 2 : 1);
    const Index start = left ? widest : 0;
    const auto of_leaves = replica<R>(graph_, {z.rows(), widest});
    graph_.submit(codelets::Convert<double, R>{},
                  read(leaves_vectors_.sub(z.all_rows(), {start, start + widest})),
                  write(of_leaves));
    const Strip rows = z.row_strips().front();
    for (const Strip& slab : z.local_col_strips()) {
        for (const Strip& cols : slab.pieces(vectors_at_a_time(graph_.has_gpus(), z.rows()))) {
            const Tile<T> target = z.tile(rows, cols);
            const auto x = replica<R>(graph_, target.shape(), target.buffer->preferred_gpu());
            const auto work = replica<R>(graph_, target.shape(), target.buffer->preferred_gpu());
            std::vector<int> chosen;
            for (const Index number : listed(cols.indices, first)) chosen.push_back(rows_[number]);
            for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
                graph_.submit(
                    codelets::ApplyMerges<R>{which, level->merges,
                                             left ? level->left_rotations : level->rotations,
                                             std::exchange(chosen, {})},
                    read(level->table), readwrite(x), write(work));
            }
            const codelets::ApplyLeaves<R> apply_leaves{leaves_};
            if constexpr (is_complex<T>) {
                graph_.submit(apply_leaves, read(of_leaves), read(x), write(work));
                graph_.submit(codelets::Convert<R, T>{}, read(work), write(target));
            } else {
                graph_.submit(apply_leaves, read(of_leaves), read(x), write(target));
            }
        }
    }
}

#define INSTANTIATE(T)                                                                            \
    template void DivideAndConquer::form_vectors(codelets::Vectors, Index, const TiledMatrix<T>&) \
        const;
INLAY_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
