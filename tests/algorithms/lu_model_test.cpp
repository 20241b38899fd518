#include "algorithms/lu/lu_model.hpp"

#include "algorithms/lu/lu_plan.hpp"
#include "perfmodels/store.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

Index tallest_gathered_for(Network network, Shape matrix, GridSize grid) {
    return tallest_gathered_panel(PanelMethod::automatic, network, matrix, 64, grid,
                                  sizeof(double));
}

TEST(PanelChoice, NeverGathersMoreThanAShare) {
    const Network dreadful{.latency = 1, .takes_turns = true};
    EXPECT_EQ(tallest_gathered_for(dreadful, {1 << 20, 64}, {8, 1}), (1 << 20) / 8);
    EXPECT_EQ(tallest_gathered_for(dreadful, {1 << 20, 10}, {8, 1}), (1 << 20) / 8);
    EXPECT_EQ(tallest_gathered_for(dreadful, {8000, 8000}, {8, 1}), 8000);
}

TEST(PanelChoice, GathersTallerPanelsWhereAnAnswerTakesLonger) {
    const auto with = [](Network network) {
        return tallest_gathered_for(network, {60000, 60000}, {2, 2});
    };
    EXPECT_LT(with({.latency = 1e-6}), with({.latency = 1e-5}));
    EXPECT_LT(with({.bandwidth = 1e8}), with({.bandwidth = 1e9}));
    EXPECT_EQ(with({.takes_turns = true, .has_gpus = true}), 60000);
}

TEST(RowExchanges, AllRowsSolveOnlyIfTheyRoundAlikeAndThatSavesTime) {
    const Network slow{.bandwidth = 1e8, .flops = 3e10};
    const Network fast{.bandwidth = 1e10, .flops = 3e10};
    EXPECT_TRUE(all_rows_solve(slow, 2, 192, false));
    EXPECT_FALSE(all_rows_solve(slow, 32, 192, false));
    EXPECT_FALSE(all_rows_solve(fast, 2, 192, false));
    EXPECT_TRUE(all_rows_solve(fast, 32, 192, true));
    EXPECT_FALSE(
        all_rows_solve({.bandwidth = 1e8, .rounds_alike = false, .flops = 3e10}, 2, 192, true));
}

TEST(RowExchanges, CrowdTheLinkMoreAsTheRowsGetFewer) {
    const Network network{.bandwidth = 1e9, .flops = 3e10};
    EXPECT_FALSE(exchanges_crowd_the_link(network, 2, 100000));
    EXPECT_TRUE(exchanges_crowd_the_link(network, 2, 1000));
    EXPECT_FALSE(exchanges_crowd_the_link(network, 1, 1000));
}

/// With a full H100 on each rank, as in docs/cluster.md.
double efficiency_on(GridSize grid, PanelMethod method, double bandwidth = 25e9) {
    constexpr Index width = 2048;
    constexpr Index on_one = 92160;
    const auto h100 = ModelStore::open("h100");
    const Network network{.latency = 5e-6, .bandwidth = bandwidth, .has_gpus = true};
    const auto rate_of_each = [&](GridSize ranks) {
        const auto order = Index(on_one * std::sqrt(ranks.ranks()));
        const Index gathered =
            tallest_gathered_panel(method, network, {order, order}, width, ranks, sizeof(double));
        return std::pow(order, 3) / double(ranks.ranks()) /
               predict_seconds({order, width, 1, true, ranks, network, gathered}, *h100);
    };
    return rate_of_each(grid) / rate_of_each({1, 1});
}

TEST(LuModel, GivesTheTableInTheDocs) {
    for (const auto& [grid, automatic, gathered] : {std::tuple{GridSize{1, 8}, 0.92, 0.92},
                                                    {{2, 4}, 0.88, 0.86},
                                                    {{16, 32}, 0.85, 0.14},
                                                    {{80, 125}, 0.77, 0.03}}) {
        EXPECT_NEAR(efficiency_on(grid, PanelMethod::automatic), automatic, 0.02);
        EXPECT_NEAR(efficiency_on(grid, PanelMethod::gathered), gathered, 0.02);
    }
}

TEST(LuModel, ASlowerLinkNeverHelps) {
    for (const GridSize grid : {GridSize{1, 2}, {2, 1}, {4, 8}}) {
        double last = 1.05;
        for (const double bandwidth : {1e12, 1e10, 1e9, 1e8}) {
            const double efficiency = efficiency_on(grid, PanelMethod::spread, bandwidth);
            EXPECT_LT(efficiency, last);
            last = efficiency;
        }
    }
}

}  // namespace
}  // namespace inlay::test
