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

TEST_F(GridSpreadPanel, TallAndWidePanelsMatchLapack) {
    factor_on_one_column(Dense<double>::random({3000, 300}, 1), 290);
    factor_on_one_column(Dense<std::complex<double>>::random({2000, 41}, 2), 64);
}

}  // namespace
}  // namespace inlay::test
