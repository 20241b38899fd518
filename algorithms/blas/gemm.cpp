#include "algorithms/blas/gemm.hpp"

#include <map>

#include "algorithms/common/column_groups.hpp"
#include "algorithms/common/entrywise.hpp"
#include "algorithms/common/movement.hpp"
#include "algorithms/common/trailing_update.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay {
namespace {

template <class In, class Out>
class Multiplication {
public:
    using Factor = Compute<Out>;

    Multiplication(Graph& graph, Product<Factor> product, TiledMatrix<In> a, TiledMatrix<In> b,
                   TiledMatrix<Out> c)
        : graph_(graph), product_(product), a_(std::move(a)), b_(std::move(b)), c_(std::move(c)) {}

    [[nodiscard]] Multiplication transposed() const {
        return {graph_, product_.transposed(), b_.transposed(), a_.transposed(), c_.transposed()};
    }

    /// Cuts the inner dimension where a tile of A or B ends, so that most slices are windows on
    /// tiles. Thin ones are joined: a copy costs less than a shallow GEMM.
    [[nodiscard]] std::vector<Range> slices() const {
        constexpr Index thinnest = 192;
        std::vector<Index> ends;
        std::ranges::set_union(ends_of(a_.col_strips()), ends_of(b_.row_strips()),
                               std::back_inserter(ends));
        // A slice that is copied must be a small part of a rank's share.
        const Index thickest = copied() ? std::clamp<Index>(a_.cols() / 32, 384, 1024) : a_.cols();
        std::vector<Range> all;
        Index begin = 0;
        for (const Index end : ends) {
            if (end - begin < thinnest && end < a_.cols()) continue;
            for (Index parts = ceil_div(end - begin, thickest); parts > 0; --parts) {
                all.push_back({begin, begin + (end - begin) / parts});
                begin = all.back().end;
            }
        }
        return all;
    }

    /// Halves C's rows, or its columns, until the copies of A's and B's slices are small.
    void keeping_c() {
        const bool tall = copied_bytes() > graph_.largest_copy() && c_.rows() > 1;
        const bool wide = transposed().copied_bytes() > graph_.largest_copy() && c_.cols() > 1;
        if (!tall && !wide) return multiply_slices();
        const Index extent = tall ? c_.rows() : c_.cols();
        for (const Range half : {Range{0, extent / 2}, Range{extent / 2, extent}}) {
            const Range rows = tall ? half : c_.all_rows();
            const Range cols = tall ? c_.all_cols() : half;
            Multiplication(graph_, product_, a_.row_range(rows), b_.col_range(cols),
                           c_.sub(rows, cols))
                .keeping_c();
        }
    }

    /// B's rows go to the tiles of A that they multiply, and each rank sums its products before
    /// it adds them to C.
    void keeping_a() {
        scale(graph_, product_.beta, c_);
        for (const Strip& col : c_.col_strips()) add_to_columns(col.indices);
    }

private:
    [[nodiscard]] bool copied() const {
        return a_.grid().ranks().size() > 1 || a_.conjugated() || b_.conjugated();
    }

    /// The most that a rank holds in copies of one slice of A.
    [[nodiscard]] double copied_bytes() const {
        if (a_.shape().entries() * sizeof(In) <= graph_.largest_copy()) return 0;
        const bool sent = a_.grid().ranks().size() > 1;
        const std::vector<Strip> rows = c_.row_strips();
        double most = 0;
        for (const Range& slice : slices()) {
            std::map<int, double> by_process_row;
            for (const Strip& row : rows) {
                if (!sent && !window_on(a_, row.indices, slice).empty()) continue;
                by_process_row[row.process] += Shape{row.indices.size(), slice.size()}.entries();
                most = std::max(most, by_process_row[row.process]);
            }
        }
        return most * sizeof(In);
    }

    /// While A comes over the bus, each slice must have enough columns to keep the GPU busy. At
    /// least half are left, so that the first results can go back meanwhile.
    [[nodiscard]] std::vector<std::vector<Strip>> groups_of_columns() const {
        auto groups = column_groups(graph_, a_, c_);
        if (groups.size() == 1 || graph_.device_cache() != nullptr) return groups;
        const DeviceRates& rates = graph_.engine().gpu_model().rates();
        const Cost of_entry = cost_of<In>(2, 1);
        const double columns = of_entry.bytes / rates.bus / (of_entry.flops / rates.gemm(of_entry));
        while (groups.size() > 1 && double(groups[1].back().indices.hull().end) <=
                                        std::min(1.5 * columns, double(c_.cols()) / 2)) {
            std::ranges::move(groups[1], std::back_inserter(groups[0]));
            groups.erase(groups.begin() + 1);
        }
        return groups;
    }

    /// Each slice of A goes along C's process rows, and each slice of B down its process columns.
    void multiply_slices() {
        const std::vector<Strip> rows = c_.row_strips();
        const std::vector<Range> inner = slices();
        for (const std::vector<Strip>& cols : groups_of_columns()) {
            for (const Range& slice : inner) {
                std::vector<UpdateOperand<In>> a_parts;
                a_parts.reserve(rows.size());
                for (const Strip& row : rows) {
                    a_parts.emplace_back(
                        fetch(graph_, a_, row.indices, slice, owners_along(c_, row, cols)));
                }
                for (const Strip& col : cols) {
                    const Tile<In> b_part = fetch(graph_, b_, slice, col.indices,
                                                  owners_along(c_.transposed(), col, rows));
                    for (std::size_t i = 0; i < rows.size(); ++i) {
                        multiply(a_parts[i], b_part, slice.begin == 0 ? product_.beta : Factor(1),
                                 c_.tile(rows[i], col));
                    }
                }
            }
        }
    }

    void multiply(UpdateOperand<In>& a, const Tile<In>& b, Factor beta, const Tile<Out>& c) {
        Product<Factor> product = product_;
        product.beta = beta;
        submit_product(graph_, product, a, b, c);
    }

    /// A's column strips, cut so that the rows of B beside each are a small copy. While those are
    /// gathered from other ranks, they are held twice.
    [[nodiscard]] std::vector<Strip> pieces_of_a(Index b_cols) const {
        const double fitting = graph_.largest_copy() / 2 / double(b_cols * sizeof(In));
        std::vector<Strip> pieces;
        for (const Strip& strip : a_.col_strips()) {
            std::ranges::move(strip.pieces(Index(std::clamp(fitting, 1.0, double(a_.cols())))),
                              std::back_inserter(pieces));
        }
        return pieces;
    }

    void add_to_columns(const IndexSet& c_cols) {
        const std::vector<Strip> rows = a_.row_strips();
        std::map<std::pair<std::size_t, int>, Tile<Out>> sums;  // by row strip and rank
        for (const Strip& col : pieces_of_a(c_cols.size())) {
            const Tile<In> b_part =
                fetch(graph_, b_, col.indices, c_cols, owners_along(a_.transposed(), col, rows));
            for (std::size_t i = 0; i < rows.size(); ++i) {
                const Tile<In> tile = a_.tile(rows[i], col);
                UpdateOperand<In> a_part(tile);
                if (const Tile<Out> own = window_on(c_, rows[i].indices, c_cols);
                    own.rank == tile.rank) {
                    multiply(a_part, b_part, Factor(1), own);
                    continue;
                }
                Tile<Out>& sum = sums[{i, tile.rank}];
                const bool first = sum.empty();
                if (first)
                    sum =
                        graph_.temporary<Out>(tile.rank, {tile.rows(), c_cols.size()}, c_.layout());
                multiply(a_part, b_part, Factor(first ? 0 : 1), sum);
            }
        }
        for (const auto& [key, sum] : sums)
            deposit(graph_, sum, c_, rows[key.first].indices, c_cols, Merge::add);
    }

    Graph& graph_;
    Product<Factor> product_;
    TiledMatrix<In> a_;
    TiledMatrix<In> b_;
    TiledMatrix<Out> c_;
};

/// Rounding to 16 bits after each slice would lose what FP32 sums are for.
template <class In, class Out>
void multiply_through_floats(Graph& graph, Product<float> product, const TiledMatrix<In>& a,
                             const TiledMatrix<In>& b, const TiledMatrix<Out>& c) {
    const TiledMatrix<float> sums = graph.matrix_like<float>(c);
    if (product.beta != 0) expand(graph, 1, c, sums);
    gemm(graph, product.alpha, a, b, product.beta, sums);
    expand(graph, 1, sums, c);
}

}  // namespace

template <class In, class Out>
void gemm(Graph& graph, Compute<Out> alpha, const TiledMatrix<In>& a, const TiledMatrix<In>& b,
          Compute<Out> beta, const TiledMatrix<Out>& c, Math math) {
    if (c.empty()) return;
    if (alpha == Compute<Out>(0) || a.cols() == 0) return scale(graph, beta, c);
    // Where BLAS cannot conjugate, fetching does.
    const Product<Compute<Out>> product{alpha, beta, a.conjugated() && a.layout() != c.layout(),
                                        b.conjugated() && b.layout() != c.layout(), math};
    const TiledMatrix<In> left = product.conjugate_a ? a.conjugate() : a;
    const TiledMatrix<In> right = product.conjugate_b ? b.conjugate() : b;
    if (graph.ranks().size() == 1 && !left.conjugated() && !right.conjugated() &&
        left.is_one_tile() && right.is_one_tile() && c.is_one_tile()) {
        UpdateOperand<In> all_of_a(left.only_tile());
        return submit_product(graph, product, all_of_a, right.only_tile(), c.only_tile());
    }
    Multiplication<In, Out> multiplication(graph, product, left, right, c);
    if constexpr (Narrow<Out>) {
        if (multiplication.slices().size() > 1)
            return multiply_through_floats(graph, product, a, b, c);
    }
    // Moving C means summing its parts too, so it stays unless another is clearly larger.
    constexpr double clearly = 2;
    const auto stays = [&](const TiledMatrix<In>& x, const TiledMatrix<In>& other) {
        return graph.ranks().size() > 1 && !Narrow<Out> && !x.conjugated() &&
               x.shape().entries() > clearly * c.shape().entries() &&
               x.shape().entries() >= other.shape().entries();
    };
    if (stays(left, right)) return multiplication.keeping_a();
    if (stays(right, left)) return multiplication.transposed().keeping_a();
    multiplication.keeping_c();
}

#define INSTANTIATE(In, Out) template decltype(gemm<In, Out>) gemm<In, Out>;
INLAY_FOR_EACH_PRODUCT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace inlay
