#include "algorithms/lu/lu.hpp"

#include <sys/mman.h>

#include "tests/support/oracle.hpp"
#include "tests/support/spread.hpp"

namespace inlay::test {
namespace {

using testing::ElementsAre;

template <class T>
struct Lu {
    Dense<T> factors;
    std::vector<Index> pivots;
    Index info;
};

/// Idle ranks learn the pivots from the grid's first.
template <class T>
Lu<T> lu_of(const Dense<T>& dense, const Tiling& tiling, std::size_t gpu_room = 0) {
    const TiledMatrix<T> a = spread(dense, tiling);
    const WithPanelMethod method(tiling.panels);
    Graph graph(engine(),
                {.cache = gpu_room > 0 ? std::make_shared<DeviceCache>(gpu_room) : nullptr,
                 .ranks_compare_caches = true});
    const auto record = factor_lu(graph, a);
    graph.wait();
    Lu<T> lu{gathered(a), record.get().rows, record.get().first_zero};
    const bool idle = !tiling.grid.contains(graph.rank());
    const Index first_info = world().all_gather_values(lu.info).front();
    if (idle) lu.info = first_info;
    for (Index& pivot : lu.pivots) {
        const auto largest = Index(world().max(double(pivot)));
        if (idle) pivot = largest;
    }
    return lu;
}

template <class T>
testing::AssertionResult reproduces(const Lu<T>& lu, Dense<T> a, double tolerance) {
    const auto order = Index(lu.pivots.size());
    Dense<T> lower({a.rows(), order}, T(0));
    Dense<T> upper({order, a.cols()}, T(0));
    a.for_each([&](Index row, Index col) {
        (row > col ? lower : upper)(row, col) = lu.factors(row, col);
    });
    for (Index i = 0; i < order; ++i) {
        lower(i, i) = T(1);
        for (Index col = 0; col < a.cols(); ++col) std::swap(a(i, col), a(lu.pivots[i], col));
    }
    Dense<T> product(a.shape());
    oracle::Reference<T>::gemm('N', 'N', T(1), lower.block(), upper.block(), T(0), product.block());
    return close(product, a, tolerance);
}

/// Tiles of 1 and 2, and edges inside and outside the matrix, on every grid.
template <class Check>
void on_small_tilings(Check check) {
    for (const ProcessGrid& grid : grids()) {
        for (const Index block : {1, 2, 4, 64}) {
            SCOPED_TRACE(testing::Message()
                         << grid.rows() << "x" << grid.cols() << ", block " << block);
            check(Tiling{.block = block, .grid = grid, .panels = PanelMethod::gathered});
            if (grid.rows() > 1)
                check(Tiling{.block = block, .grid = grid, .panels = PanelMethod::spread});
        }
    }
}

template <class T>
class GridLuOf : public testing::Test {};
TYPED_TEST_SUITE(GridLuOf, Scalars, );

TYPED_TEST(GridLuOf, RaggedMatricesMatchLapack) {
    using T = TypeParam;
    for_all([] {
        const auto a = Dense<T>::random({between(0, 70), between(0, 70)}, between(0, 1000));
        const Lu<T> lu = lu_of(a, Tiling::any(40));
        Dense<T> expected = a;
        const oracle::Factors reference = oracle::Reference<T>::getrf(expected.block());
        must(reproduces(lu, a, 200 * epsilon<T>));
        RC_ASSERT(lu.info == reference.info);
        RC_ASSERT(lu.pivots == reference.pivots);
    });
}

TEST(GridLu, InGroupsOfColumnsItMatchesLapack) {
    for_all([] {
        auto a = Dense<double>::random({between(1, 70), between(1, 70)}, between(0, 1000));
        Tiling tiling = Tiling::any(9);
        tiling.blocks_per_strip = Axis::all_blocks;
        const auto lu =
            lu_of(a, tiling,
                  (between(1, 12) + world().rank()) * a.rows() * tiling.block * sizeof(double));
        RC_ASSERT(lu.pivots == oracle::Reference<double>::getrf(a.block()).pivots);
        must(close(lu.factors, a, 3000 * epsilon<double>));
    });
}

TEST(GridLu, OnesAreSingularAtTheSecondColumn) {
    on_small_tilings([](const Tiling& tiling) {
        const auto lu = lu_of(Dense<double>({3, 3}, 1.0), tiling);
        EXPECT_EQ(lu.info, 2);
        EXPECT_THAT(lu.pivots, ElementsAre(0, 1, 2));
        EXPECT_TRUE(close(lu.factors, {{1, 1, 1}, {1, 0, 0}, {1, 0, 0}}));
    });
}

TEST(GridLu, TheFirstZeroColumnIsReportedOnEveryRank) {
    Dense<double> a({10, 10}, 0.0);
    for (const Index i : {0, 1, 2, 3, 4, 6, 7, 9}) a(i, i) = 1;
    on_small_tilings([&](const Tiling& tiling) {
        const auto lu = lu_of(a, tiling);
        EXPECT_EQ(lu.info, 6);
        EXPECT_TRUE(close(lu.factors, a));
    });
}

TEST(GridLu, ASubnormalPivotDivides) {
    constexpr double s = 0x1p-1030;
    on_small_tilings([&](const Tiling& tiling) {
        const auto lu = lu_of<double>({{2 * s, 0}, {s, 1}}, tiling);
        EXPECT_EQ(lu.info, 0);
        EXPECT_TRUE(close(lu.factors, {{2 * s, 0}, {0.5, 1}}));
    });
}

TEST(GridLu, SwapsReachTheColumnsOnTheLeft) {
    on_small_tilings([](const Tiling& tiling) {
        const auto lu = lu_of<double>({{1, 2, 0}, {2, 2, 2}, {4, 0, 4}}, tiling);
        EXPECT_THAT(lu.pivots, ElementsAre(2, 1, 2));
        EXPECT_TRUE(close(lu.factors, {{4, 0, 4}, {0.5, 2, 0}, {0.25, 1, -1}}));
    });
}

TEST(GridLu, NanAndInfinityLeavePivotsInRange) {
    for_all([] {
        const Index n = between(1, 50);
        auto a = Dense<double>::random({n, n}, n);
        const double poison = either() ? not_a_number : std::numeric_limits<double>::infinity();
        for (Index count = either() ? 1 : n * n; count > 0; count /= 2) {
            const Index row = between(0, n - 1);
            for (Index col = between(0, n - 1); col < n && col < count + row; ++col)
                a(row, col) = poison;
        }
        a(between(0, n - 1), between(0, n - 1)) = poison;
        const auto lu = lu_of(a, Tiling::any(20));
        for (Index i = 0; i < n; ++i) RC_ASSERT(lu.pivots[i] >= i && lu.pivots[i] < n);
    });
}

// The inverse of this L has entries near 2^order, so a solve by that inverse would lose them all.
TEST(GridLu, AnIllConditionedTriangleStaysBackwardStable) {
    constexpr Index n = 150;
    Dense<double> lower({n, n}, 0.0);
    auto upper = Dense<double>::random({n, n}, 1);
    lower.for_each([&](Index row, Index col) {
        if (row > col) lower(row, col) = row < 64 ? -0.9 : upper(row, col) / n;
        if (row > col) upper(row, col) = 0;
        if (row == col) lower(row, col) = upper(row, col) = 1;
    });
    Dense<double> a({n, n}, 0.0);
    oracle::Reference<double>::gemm('N', 'N', 1, lower.block(), upper.block(), 0, a.block());
    for (const ProcessGrid& grid : grids()) {
        for (const PanelMethod panels : {PanelMethod::gathered, PanelMethod::spread}) {
            EXPECT_TRUE(reproduces(lu_of(a, {.block = 64, .grid = grid, .panels = panels}), a,
                                   2000 * epsilon<double>));
        }
    }
}

TEST(GridLu, WidePanelsMatchLapack) {
    const auto a = Dense<double>::random({700, 650}, 7);
    Dense<double> expected = a;
    const oracle::Factors reference = oracle::Reference<double>::getrf(expected.block());
    const auto lu = lu_of(a, {300, grids().back()});
    EXPECT_EQ(lu.pivots, reference.pivots);
    EXPECT_TRUE(close(lu.factors, expected, 1e-9));
}

TEST(GridLu, OffsetsMayPassTwoToThe31) {
    if (world().size() > 1) GTEST_SKIP() << "one rank is enough";
    constexpr Index n = 40;
    constexpr Index ld = Index{1} << 26;
    constexpr std::size_t bytes = n * ld * sizeof(float);
    void* sparse = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(sparse, MAP_FAILED);  // NOLINT(performance-no-int-to-ptr)
    const Block<float> block{static_cast<float*>(sparse), n, n, ld};
    auto expected = Dense<float>::random({n, n}, 3);
    expected.for_each([&](Index row, Index col) { block(row, col) = expected(row, col); });
    oracle::Reference<float>::getrf(expected.block());
    {
        const Home home{sparse, ld};
        const TiledMatrix<float> a(engine(), Tiling{36}.of({n, n}), Layout::column_major, &home);
        Graph graph(engine());
        factor_lu(graph, a);
        graph.wait();
        EXPECT_TRUE(close(gathered(a), expected, 1e-3));
    }
    stop_engine();
    munmap(sparse, bytes);
}

TEST(Comparison, FailsOnNan) {
    const Dense<double> poisoned({1, 1}, not_a_number);
    EXPECT_FALSE(close(poisoned, poisoned, 1e300));
}

}  // namespace
}  // namespace inlay::test
