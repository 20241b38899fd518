#include <algorithm>

#include "runtime/base/scalar.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

TEST(Mapping, BothMappingsAreNetlibs) {
    EXPECT_THAT(ProcessGrid(2, 3, Layout::row_major).ranks(),
                testing::ElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_THAT(ProcessGrid(2, 3, Layout::column_major).ranks(),
                testing::ElementsAre(0, 2, 4, 1, 3, 5));
}

TEST(Dealing, EqualWeightsAreBlockCyclic) {
    EXPECT_THAT(deal_blocks(5, {2, 2, 2}), testing::ElementsAre(0, 1, 2, 0, 1));
}

TEST(Dealing, EveryTailIsInProportion) {
    const std::vector<int> owners = deal_blocks(100, {3, 0, 1});
    for (Index tail = 1; tail <= 100; ++tail) {
        EXPECT_NEAR(double(std::count(owners.end() - tail, owners.end(), 0)), 0.75 * double(tail),
                    1);
    }
    EXPECT_THAT(owners, testing::Not(testing::Contains(1)));
}

TEST(Strips, CoverAWindowOnceAndInOrder) {
    for_all([] {
        const Index extent = between(1, 60);
        const Index block = between(1, 9);
        const Axis axis(extent, block, between(1, 5),
                        deal_blocks(ceil_div(extent, block), std::vector(between(1, 3), 1.0)));
        const Index begin = between(0, extent - 1);
        const Range window{begin, between(begin + 1, extent)};
        std::vector<int> times(window.size());
        const std::vector<Strip> strips = axis.strips_in(window);
        for (const Strip& strip : strips) {
            for (const Range& range : strip.indices.ranges()) {
                for (Index i = range.begin; i < range.end; ++i) ++times.at(i);
            }
        }
        RC_ASSERT(times == std::vector(window.size(), 1));
        RC_ASSERT(strips.front().indices.hull().begin == 0);
    });
}

TEST(IndexSets, MatchByPosition) {
    IndexSet from(Range{0, 4});
    from.append({8, 12});
    EXPECT_EQ(match(from, Range{2, 10}), (Runs{{2, 0, 2}, {4, 6, 2}}));
}

TEST(Narrowing, RefusesWhatDoesNotFit) {
    EXPECT_THAT([] { narrow(Index{1} << 31); }, throws_saying("32-bit"));
}

}  // namespace
}  // namespace inlay::test
