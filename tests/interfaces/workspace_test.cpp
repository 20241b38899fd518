// Odd shapes and narrow tiles. inlay-growth-bench measures the same at full size.

#include "algorithms/blas/gemm.hpp"
#include "algorithms/common/entrywise.hpp"
#include "interfaces/memory/argument.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/placed.hpp"
#include "tests/support/spread.hpp"

namespace inlay::test {
namespace {

constexpr Index largest_extent = (Index{1} << 31) - 1;

TEST(Workspace, StarpusRecordsOfTheTilesStaySmall) {
    for_all([] {
        const auto any_extent = [] { return between(1, 9) << between(0, 27); };
        const detail::Argument a{"A",
                                 {nullptr, any_extent(), any_extent(), 1, Layout::column_major, 8}};
        const Shape asked{either() ? Axis::all_blocks : any_extent(), between(1, 64)};
        const Shape tile = with_few_tiles(a.info(), {asked}).tile;
        const Shape count{1 + (a.view.rows - 1) / tile.rows, 1 + (a.view.cols - 1) / tile.cols};
        RC_ASSERT(count.entries() * Buffer::handle_bytes <= 0.04 * 8 * a.shape().entries() + 8e6);
        RC_ASSERT(tile.cols % asked.cols == 0);
    });
}

TEST(GridWorkspace, AnEmptyMatrixCostsNothingHoweverLong) {
    const BlockCyclic spread{1, 1, 1, world().size()};
    for (const auto width : {std::optional<Index>(), std::optional<Index>(1)}) {
        use_tiles(width);
        for (const Matrix<double>& tall : {view<double>(nullptr, largest_extent, 0, largest_extent),
                                           view<double>(nullptr, largest_extent, 0, 1, spread)}) {
            for (const Matrix<double>& a : {tall, tall.transposed()}) {
                for (const Norm kind : {Norm::max, Norm::one, Norm::infinity, Norm::frobenius})
                    EXPECT_EQ(norm(runtime(), kind, a), 0);
                fill_random(runtime(), a, {.seed = 3});
                copy(runtime(), a, a);
                EXPECT_FALSE(getrf(runtime(), a, {}).singular());
            }
        }
    }
}

TEST(GridWorkspace, AWideMatrixIsFactoredInJoinedTiles) {
    auto expected = Dense<double>::random({5, 2000 * Index{world().size()}}, 1);
    auto placed = Placed<double>::in_blocks(expected, 2);
    std::vector<Index> pivots(5);
    EXPECT_FALSE(getrf(runtime(), placed.matrix(), pivots).singular());
    for (Index& pivot : pivots) --pivot;
    EXPECT_EQ(pivots, oracle::Reference<double>::getrf(expected.block()).pivots);
    EXPECT_TRUE(close(placed.result(), expected, 1e-12));
}

TEST(GridWorkspace, ALongMatrixIsFilledAndMeasuredInPieces) {
    constexpr Index n = 300'000;
    use_tiles({});
    const auto a = distributed<float>(runtime(), n, 3, {1000, 1, 1, world().size()});
    fill(runtime(), a, [](Index i, Index j) { return i == n - 2 ? float(j + 2) : 1.0F; });
    EXPECT_EQ(norm(runtime(), Norm::infinity, a), 9);
    EXPECT_EQ(norm(runtime(), Norm::one, a), n + 3);
    EXPECT_EQ(norm(runtime(), Norm::max, a.transposed()), 4);
    EXPECT_NEAR(norm(runtime(), Norm::frobenius, a), std::sqrt(3.0 * (n - 1) + 29), 1e-6);
}

/// Copies of operands' parts may take only 64 bytes, so every product and conversion is cut up.
TEST(GridWorkspace, OperandsThatMustBeCopiedAreCopiedInParts) {
    using T = std::complex<double>;
    for_all([] {
        const Shape shape{between(1, 12), between(1, 12)};
        const Index depth = between(1, 12);
        const auto a = any_dense<T>({depth, shape.rows});
        const auto b = any_dense<T>({depth, shape.cols});
        auto expected = any_dense<T>(shape);
        const Tiling tiling = Tiling::any(6);
        const auto like = [&](const Dense<T>& dense) { return spread(dense, tiling); };
        const auto left = like(a);
        const auto right = like(b);
        const auto c = like(expected);
        const auto doubled = like(Dense<T>({shape.cols, shape.rows}));
        Graph graph(engine(), {.largest_copy = 64});
        inlay::gemm(graph, T(1), left.transposed().conjugate(), right, T(1), c);
        inlay::expand(graph, 2, c.transposed(), doubled);
        graph.wait();
        oracle::Reference<T>::gemm('C', 'N', 1, a.block(), b.block(), 1, expected.block());
        must(close(gathered(c), expected, 1e-13));
        expected.for_each([&](Index i, Index j) { expected(i, j) *= 2; });
        must(close(gathered(doubled), expected.under(Op::transpose), 1e-13));
    });
}

}  // namespace
}  // namespace inlay::test
