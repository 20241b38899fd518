#include "tests/support/oracle.hpp"
#include "tests/support/placed.hpp"

namespace inlay::test {
namespace {

class GridSpreadPanel : public testing::Test {
protected:
    void SetUp() override {
        if (world().size() == 1) GTEST_SKIP() << "it needs several ranks";
        use_tiles({});
    }

    template <class T>
    static void expect_lapacks_factors(Dense<T> a, Placed<T>& placed,
                                       const std::vector<Index>& pivots) {
        oracle::Factors expected = oracle::Reference<T>::getrf(a.block());
        for (Index& pivot : expected.pivots) ++pivot;
        EXPECT_EQ(pivots, expected.pivots);
        EXPECT_TRUE(close(placed.result(), a, 1e5 * epsilon<T>));
    }
    template <class T>
    static void factor_on_one_column(const Dense<T>& a, Index block) {
        Placed placed(a, BlockCyclic{block, block, world().size(), 1}, false, false);
        std::vector<Index> pivots(a.cols());
        getrf(runtime(), placed.matrix(), pivots);
        expect_lapacks_factors(a, placed, pivots);
    }

    WithPanelMethod method{PanelMethod::spread};
};

TEST_F(GridSpreadPanel, TwoFactorizationsInFlightOnOtherGridsMatchLapack) {
    for_all([] {
        const std::array dense{any_dense<double>({between(1, 50), 30}),
                               any_dense<double>({50, between(1, 30)})};
        std::array placed{Placed(dense[0], true), Placed(dense[1], true)};
        std::array pivots{std::vector<Index>(std::min<Index>(dense[0].rows(), 30)),
                          std::vector<Index>(dense[1].cols())};
        auto first = async::getrf(runtime(), placed[0].matrix(), pivots[0]);
        async::getrf(runtime(), placed[1].matrix(), pivots[1]).get();
        first.get();
        for (const int i : {0, 1}) expect_lapacks_factors(dense[i], placed[i], pivots[i]);
    });
}

// Each column has its largest magnitude in several rows, and eliminating changes no other column.
TEST_F(GridSpreadPanel, AmongEqualsTheLowestRowWins) {
    for_all([] {
        const Index cols = between(1, 12);
        Dense<double> a({60, cols}, 0.0);
        for (Index row = 0; row < a.rows(); ++row) a(row, between(0, cols - 1)) = either() ? 2 : -2;
        factor_on_one_column(a, between(1, 12));
    });
}

// The top square's L has an inverse with entries near 2^64. If two ranks rounded U differently, and
// each updated its rows with its own, that would be the factor by which the difference grew.
TEST_F(GridSpreadPanel, AnIllConditionedSquareAboveOtherRowsStaysBackwardStable) {
    constexpr Index width = 64;
    auto lower = Dense<double>::random({4 * width, width}, 1);
    auto upper = Dense<double>::random({width, width}, 2);
    upper.for_each([&](Index i, Index j) {
        lower(i, j) = i > j ? -0.9 : double(i == j);
        if (i >= j) upper(i, j) = double(i == j);
    });
    Dense<double> a(lower.shape(), 0.0);
    oracle::Reference<double>::gemm('N', 'N', 1, lower.block(), upper.block(), 0, a.block());
    Placed placed(a, BlockCyclic{width, width, world().size(), 1}, false, false);
    std::vector<Index> pivots(width);
    getrf(runtime(), placed.matrix(), pivots);

    lower = placed.result();
    upper.for_each([&](Index i, Index j) {
        upper(i, j) = i <= j ? std::exchange(lower(i, j), double(i == j)) : 0;
    });
    for (Index i = 0; i < width; ++i) {
        for (Index j = 0; j < width; ++j) std::swap(a(i, j), a(pivots[i] - 1, j));
    }
    Dense<double> product(a.shape(), 0.0);
    oracle::Reference<double>::gemm('N', 'N', 1, lower.block(), upper.block(), 0, product.block());
    EXPECT_TRUE(close(product, a, 2000 * epsilon<double>));
}

TEST_F(GridSpreadPanel, TallAndWidePanelsMatchLapack) {
    factor_on_one_column(Dense<double>::random({3000, 300}, 1), 290);
    factor_on_one_column(Dense<std::complex<double>>::random({2000, 41}, 2), 64);
}

}  // namespace
}  // namespace inlay::test
