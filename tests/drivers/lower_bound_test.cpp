#include "drivers/common/lower_bound.hpp"

#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

TEST(LowerBound, TheAreaIsTheLinearProgramsOptimum) {
    const auto expect_optimum = [](const driver::TaskKinds& kinds, const std::vector<int>& devices,
                                   double optimum) {
        EXPECT_LE(driver::area_bound(kinds, devices), optimum * (1 + 1e-12));
        EXPECT_GE(driver::area_bound(kinds, devices), optimum * 0.999);
    };
    // Four cores take the 8 tasks that gain least, and x of the others: (8 + 100 x) / 4 = 50 - x.
    expect_optimum({{{1, 1}, 8}, {{100, 1}, 50}}, {4, 1}, 50 - 48.0 / 26);
    expect_optimum({{{HUGE_VAL, 3, 6}, 30}}, {0, 1, 1}, 60);
    expect_optimum({{{1000, 1, 2, 4}, 1762}}, {12, 1, 1, 1}, 1000);
    expect_optimum({{{5, HUGE_VAL}, 4}, {{50, 1}, 3}}, {2, 1}, 10);
}

TEST(LowerBound, InputsThatDoNotFitMustCrossTheBus) {
    Timeline timeline;
    const auto add = [&](double on_core, Index data, Mode mode) {
        timeline.runs.push_back({.id = std::ssize(timeline.runs),
                                 .occupancy = {on_core, 1},
                                 .work = Work{{}, true, 0, false, {{data, 100, {}, mode}}}});
    };
    for (const Index input : {0, 1, 2, 0}) add(HUGE_VAL, input, Mode::read);
    add(HUGE_VAL, 3, Mode::write);
    add(HUGE_VAL, 3, Mode::read);
    add(1, 4, Mode::read);  // a core could do it
    EXPECT_EQ(driver::least_traffic(timeline, 120, false), 180);
    EXPECT_EQ(driver::least_traffic(timeline, 400, false), 0);
}

}  // namespace
}  // namespace inlay::test
