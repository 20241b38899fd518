#include <numeric>
#include <random>

#include "drivers/common/peers.hpp"
#include "drivers/health/stall.hpp"
#include "drivers/health/verdict.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

using health::RankState;
using testing::HasSubstr;
using Json = nlohmann::json;

Json like_ranks(int count) {
    Json ranks;
    for (int rank = 0; rank < count; ++rank) {
        ranks.push_back({{"rank", rank},
                         {"host", "node" + std::to_string(rank)},
                         {"processor", "a"},
                         {"cpu_workers", 4},
                         {"gpus", Json::array()},
                         {"gpu_uuids", Json::array()}});
    }
    return ranks;
}

Json run_at(const std::vector<double>& rates, const std::vector<std::string>& checksums = {}) {
    Json run = Json::parse(R"({"n": 9, "nb": 3, "p": 1, "q": 4, "panel_width": 3, "seconds": 1,
        "tallest_gathered_panel": 0, "grid_ranks": [], "row_weights": [], "column_weights": [],
        "result": "passed"})");
    run["gflops"] = std::accumulate(rates.begin(), rates.end(), 0.0);
    for (std::size_t rank = 0; rank < rates.size(); ++rank) {
        run["ranks"].push_back({{"share", 0.25}, {"gflops_while_busy", rates[rank]}});
        if (!checksums.empty()) run["ranks"].back()["checksum"] = checksums[rank];
    }
    return run;
}

TEST(Peers, ARateIsSetBesideTheOthersOfItsKindOnly) {
    const auto relative =
        driver::relative_to_peers({{"a", 10}, {"b", 500}, {"a", 8}, {"a", 0}, {"a", 10}});
    EXPECT_THAT(relative, testing::ElementsAre(1.0, std::nullopt, 0.8, std::nullopt, 1.0));
}

TEST(RateHistory, HasTheMedianOfASortedList) {
    std::mt19937 random(19);  // NOLINT(bugprone-random-generator-seed)
    for (const int count : {1, 2, 7, 1000}) {
        health::RateHistory history;
        std::vector<double> rates(count);
        for (double& rate : rates) {
            rate = std::uniform_real_distribution(1.0, 900.0)(random);
            history.add(double(history.count()), rate);
        }
        std::ranges::sort(rates);
        const double median = (rates[(count - 1) / 2] + rates[count / 2]) / 2;
        EXPECT_NEAR(history.median(), median, 1e-3 * median);
        EXPECT_EQ(history.lowest(), rates.front());
        EXPECT_EQ(history.highest(), rates.back());
    }
}

TEST(RateHistory, DriftIsTheChangeFromFirstToLastOverTheMean) {
    health::RateHistory history;
    for (int hour = 0; hour <= 10; ++hour) history.add(3600 * hour, 105 - hour);
    EXPECT_NEAR(history.drift().value_or(0), -0.1, 1e-12);
}

TEST(Verdict, NamesARankThatIsAlwaysSlowAndNotOneThatWasOnce) {
    health::Verdict verdict(like_ranks(4));
    verdict.add(run_at({100, 50, 85, 99}));
    for (int run = 0; run < 4; ++run) verdict.add(run_at({100, 101, 85, 97}));
    const Json summary = verdict.summary(true);
    EXPECT_EQ(summary["result"], "suspect");
    ASSERT_EQ(summary["suspects"].size(), 1);
    EXPECT_EQ(summary["suspects"][0]["host"], "node2");
    EXPECT_THAT(std::string(summary["suspects"][0]["evidence"]), HasSubstr("85%"));
}

TEST(Verdict, TakesTheMostCommonBitsToBeRightEvenIfTheFirstRunDiffers) {
    health::Verdict verdict(like_ranks(2));
    EXPECT_FALSE(verdict.add(run_at({1, 1}, {"a", "wrong"})));
    EXPECT_TRUE(verdict.add(run_at({1, 1}, {"a", "b"})));
    EXPECT_FALSE(verdict.add(run_at({1, 1}, {"a", "b"})));
    const Json summary = verdict.summary(true);
    EXPECT_EQ(summary["result"], "failed");
    EXPECT_EQ(summary["differences"],
              Json::parse(R"([{"first_run": 1, "runs": 1, "ranks": [1]}])"));
    EXPECT_EQ(summary["suspects"][0]["rank"], 1);
}

TEST(Verdict, JudgesAGpuByItsSensors) {
    const auto summary_with = [](const char* reading) {
        health::Verdict verdict(like_ranks(2));
        Json run = run_at({1, 1});
        run["ranks"][1]["gpus"] = {Json::parse(reading)};
        verdict.add(run);
        verdict.add(run);
        return verdict.summary(true);
    };
    EXPECT_EQ(summary_with(R"({"uuid": "u", "throttled_by": ["power cap"]})")["result"], "passed");
    const Json hot = summary_with(R"({"uuid": "u", "throttled_by": ["heat"]})");
    EXPECT_EQ(hot["result"], "suspect");
    EXPECT_EQ(hot["suspects"][0]["rank"], 1);
    EXPECT_EQ(hot["suspects"][0]["evidence"], "GPU u was throttled by heat in 2 of its runs");
    const Json broken =
        summary_with(R"({"uuid": "u", "throttled_by": [], "uncorrected_errors": 1})");
    EXPECT_EQ(broken["result"], "failed");
    EXPECT_EQ(broken["gpus"][0]["uncorrected_errors"], 2);
}

TEST(Verdict, RanksTheGpusOfOneHostApart) {
    health::Verdict verdict(like_ranks(1));
    for (const auto& [uuid, rate] : {std::pair{"a", 80.0}, {"b", 100.0}, {"c", 99.0}}) {
        Json run = run_at({rate});
        run.update({{"host", "node0"}, {"gpu", uuid}});
        verdict.add(run);
    }
    const Json summary = verdict.summary(true);
    EXPECT_EQ(summary["ranking"][0]["gpu"], "b");
    ASSERT_EQ(summary["suspects"].size(), 1);
    EXPECT_EQ(summary["suspects"][0]["name"], "node0 (a)");
}

TEST(Verdict, DoesNotPassWhatWasCutShort) {
    health::Verdict verdict(like_ranks(2));
    verdict.add(run_at({1, 1}));
    EXPECT_EQ(verdict.summary(true)["result"], "passed");
    EXPECT_EQ(verdict.summary(false)["result"], "incomplete");
}

TEST(Stall, IsBlamedOnSilenceBeforeATask) {
    using enum RankState;
    const std::vector<std::string> hosts{"a", "b", "b", "c"};
    const auto blamed = [&](RankState first, RankState second, RankState third, RankState fourth) {
        return health::diagnose_stall({{0, first}, {1, second}, {2, third}, {3, fourth}}, 0, hosts,
                                      9)["ranks"]
            .get<std::vector<int>>();
    };
    EXPECT_THAT(blamed(waiting, waiting, busy, waiting), testing::ElementsAre(2));
    EXPECT_THAT(blamed(busy, silent, waiting, waiting), testing::ElementsAre(1));
    EXPECT_THAT(blamed(busy, silent, silent, waiting), testing::ElementsAre(1, 2));
    EXPECT_THAT(blamed(waiting, silent, silent, silent), testing::ElementsAre(0));
    EXPECT_THAT(blamed(waiting, waiting, waiting, waiting), testing::IsEmpty());
}

}  // namespace
}  // namespace inlay::test
