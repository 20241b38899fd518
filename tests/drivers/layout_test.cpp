#include "drivers/common/layout.hpp"

#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

using testing::ElementsAre;

driver::RankInfo cpu_rank(int cores, const std::string& host = "one") {
    driver::RankInfo rank;
    rank.host = host;
    rank.cpu_workers = cores;
    rank.gflops = 30.0 * cores;
    rank.host_memory = 16e9;
    rank.address_space = 1e18;
    return rank;
}

driver::RankInfo gpu_rank() {
    driver::RankInfo rank = cpu_rank(4);
    rank.gpus = {"card"};
    rank.gpu_memory = 80e9;
    rank.gflops = 50000;
    return rank;
}

driver::Setting on_grid(int rows, int cols) {
    return {{rows, cols}, Layout::row_major, {}, {}};
}

TEST(Layout, MxpNeedsRoomOnlyForItsFactors) {
    driver::Setting mxp = on_grid(1, 1);
    mxp.method = driver::Method::mxp_scaled;
    const auto order = double(driver::largest_order(mxp, {gpu_rank()}, 1 << 20));
    EXPECT_GT(order * order * sizeof(float), 0.8 * gpu_rank().gpu_memory);
    EXPECT_LT(order * order * sizeof(float), gpu_rank().gpu_memory);
}

TEST(Layout, UnequalRanksGetSharesInProportion) {
    const auto shares =
        driver::lay_out(8000, on_grid(1, 2), {cpu_rank(4), cpu_rank(12)}).arrangement;
    EXPECT_THAT(shares.grid.ranks(), ElementsAre(1, 0));
    EXPECT_NEAR(shares.col_weights[0] / shares.col_weights[1], 3, 1e-9);
}

TEST(Layout, SharesFollowTheModelledRateInLu) {
    driver::Machine machine{cpu_rank(4), cpu_rank(12)};
    machine[1].lu_efficiency = 0.5;
    const auto shares = driver::lay_out(8000, on_grid(1, 2), machine).arrangement;
    EXPECT_NEAR(shares.col_weights[0] / shares.col_weights[1], 1.5, 1e-9);
}

TEST(Layout, LikeRanksShareAColumnAndVerySlowOnesGetNothing) {
    const driver::Machine machine{gpu_rank(), gpu_rank(), cpu_rank(4), cpu_rank(4)};
    const auto shares = driver::lay_out(8000, on_grid(2, 2), machine).arrangement;
    EXPECT_THAT(shares.grid.ranks(), ElementsAre(0, 2, 1, 3));
    EXPECT_THAT(shares.col_weights, ElementsAre(testing::Gt(0), 0));
}

TEST(Layout, SharesLeanTowardMemoryWhereTheMatrixWouldNotFit) {
    driver::Machine machine{cpu_rank(12, "fast"), cpu_rank(4, "roomy")};
    machine[0].host_memory = 4e9;
    driver::Setting setting = on_grid(1, 2);
    EXPECT_FALSE(driver::lay_out(36000, setting, machine).shortage(machine));
    setting.balance.kind = driver::Balance::Kind::none;
    EXPECT_THAT(driver::lay_out(36000, setting, machine).shortage(machine),
                testing::Optional(testing::HasSubstr("on fast")));
}

TEST(Layout, RanksOnOneHostShareItsMemory) {
    const auto largest = [](const driver::Machine& machine) {
        return double(driver::largest_order(on_grid(1, 2), machine, 1 << 30));
    };
    const double together = largest({cpu_rank(4), cpu_rank(4)});
    EXPECT_THAT(8 * together * together, testing::AllOf(testing::Gt(12e9), testing::Lt(16e9)));
    EXPECT_NEAR(largest({cpu_rank(4), cpu_rank(4, "two")}) / together, 1.41, 0.05);
}

TEST(Layout, ARankTenPercentSlowerThanItsLikeIsFlagged) {
    driver::Machine machine{cpu_rank(4), cpu_rank(4), cpu_rank(4), cpu_rank(4), cpu_rank(1)};
    machine[1].gflops *= 0.89;
    machine[2].gflops *= 0.99;
    driver::flag_slow_ranks(machine);
    for (int rank = 0; rank < 5; ++rank) EXPECT_EQ(machine[rank].slow, rank == 1) << rank;
}

TEST(Layout, AMatrixBeyondTheGpuNeedsTheHostsMemoryAndNarrowPanels) {
    driver::Machine machine{gpu_rank()};
    machine[0].gpu_memory = 2e9;
    const driver::Problem problem = driver::lay_out(40000, on_grid(1, 1), machine);
    EXPECT_TRUE(problem.beyond_gpu && !problem.shortage(machine));
    EXPECT_EQ(problem.width, 256);
    EXPECT_LT(driver::largest_order(on_grid(1, 1), machine, 1 << 30), 16000);
    EXPECT_THAT(driver::lay_out(50000, on_grid(1, 1), machine).shortage(machine),
                testing::Optional(testing::HasSubstr("of memory on one")));
    machine[0].gpu_memory = 1e8;
    EXPECT_THAT(driver::lay_out(40000, on_grid(1, 1), machine).shortage(machine),
                testing::Optional(testing::HasSubstr("each GPU's memory")));
}

TEST(Layout, SeveralRanksGoBeyondTheirGpusAtTheSmallestOnesWidth) {
    driver::Machine machine{gpu_rank(), gpu_rank()};
    machine[0].gpu_memory = 4e9;
    machine[1].gpu_memory = 2e9;
    const driver::Problem problem = driver::lay_out(40000, on_grid(1, 2), machine);
    EXPECT_TRUE(problem.beyond_gpu && !problem.shortage(machine));
    EXPECT_EQ(problem.width, 256);
}

TEST(Layout, TheChosenGridUsesAllRanks) {
    EXPECT_EQ(driver::choose_grid(driver::Machine(8, cpu_rank(4))), (GridSize{2, 4}));
    EXPECT_EQ(driver::choose_grid(driver::Machine(11, cpu_rank(4))), (GridSize{1, 11}));
}

}  // namespace
}  // namespace inlay::test
