#include <numeric>
#include <random>

#include "drivers/common/peers.hpp"
#include "drivers/health/stall.hpp"
#include "drivers/health/verdict.hpp"
#include "drivers/health/wording.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

using health::RankState;
using testing::Contains;
using testing::ElementsAre;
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

std::vector<std::string> suspects_in(const Json& summary) {
    std::vector<std::string> names;
    for (const Json& suspect : summary["suspects"]) names.push_back(suspect["name"]);
    return names;
}

Json summary_of(const Json& ranks, const Json& run) {
    health::Verdict verdict(ranks);
    verdict.add(run);
    return verdict.summary(true);
}

void give_gpu(Json& rank) {
    rank.update({{"gpus", {"H100"}}, {"gpu_uuids", {"GPU-" + rank["rank"].dump()}}});
}

TEST(Verdict, NamesAHostThatDiffersFromMostOthers) {
    for (const int hosts : {2, 3}) {
        for (const bool gpus : {false, true}) {
            Json ranks = like_ranks(hosts);
            if (gpus) std::for_each(ranks.begin(), ranks.end(), give_gpu);
            const Json run = run_at(std::vector<double>(hosts, 1));
            EXPECT_EQ(summary_of(ranks, run)["result"], "passed");
            ranks[0]["cpu_workers"] = 2;
            const Json summary = summary_of(ranks, run);
            EXPECT_EQ(summary["result"], "suspect");
            EXPECT_THAT(suspects_in(summary), ElementsAre("node0"));
            EXPECT_THAT(health::findings(summary), ElementsAre(HasSubstr("with 2 CPU workers")));
        }
    }
}

TEST(Verdict, NamesOddHostsEvenIfTheyAreEachOthersPeers) {
    Json ranks = like_ranks(5);
    for (const int rank : {0, 2, 4}) give_gpu(ranks[rank]);
    EXPECT_THAT(suspects_in(summary_of(ranks, run_at({9, 1, 9, 1, 9}))),
                ElementsAre("node1", "node3"));
}

TEST(Verdict, NamesAnOddRankButNotWhatEveryHostHas) {
    Json ranks = like_ranks(6);
    for (const int rank : {0, 3}) ranks[rank]["cpu_workers"] = 3;
    const Json run = run_at({3, 4, 4, 3, 4, 4});
    for (Json& rank : ranks) rank["host"] = rank["rank"] < 3 ? "a" : "b";
    EXPECT_EQ(summary_of(ranks, run)["result"], "passed");
    for (Json& rank : ranks) rank["host"] = "a";
    EXPECT_THAT(suspects_in(summary_of(ranks, run)), ElementsAre("rank 0 on a", "rank 3 on a"));
}

TEST(Verdict, FailsAGpuThatCannotBeUsed) {
    Json ranks = like_ranks(3);
    for (const int rank : {0, 2}) give_gpu(ranks[rank]);
    ranks[1]["gpu_problems"] = {"it has fallen off the bus"};
    const Json summary = summary_of(ranks, run_at({9, 1, 9}));
    EXPECT_EQ(summary["result"], "failed");
    EXPECT_THAT(health::findings(summary),
                Contains("suspect: rank 1 on node1: it has fallen off the bus"));
}

TEST(Verdict, SaysWhatIsMissing) {
    const auto expect_missing = [](const Json& ranks, const Json& run, const char* words) {
        const Json summary = summary_of(ranks, run);
        EXPECT_EQ(summary["result"], "incomplete") << words;
        EXPECT_THAT(summary["missing"].get<std::vector<std::string>>(),
                    ElementsAre(HasSubstr(words)));
    };
    for (const auto& [place, value, words] :
         std::vector<std::tuple<const char*, Json, const char*>>{
             {"/n", 0, "nothing was solved"},
             {"/result", "unchecked", "the check of 1 run"},
             {"/residual", 1e9, "threshold is above HPL's 16"},
             {"/ranks/2/share", 0, "rank 2 held no part"},
             {"/seconds", 0.01, "compare ranks 0-2"}}) {
        Json run = run_at({1, 1, 1});
        run[Json::json_pointer(place)] = value;
        expect_missing(like_ranks(3), run, words);
    }
    Json without_driver = like_ranks(2);
    for (Json& rank : without_driver) rank["gpu_problems"] = {"there is no driver"};
    expect_missing(without_driver, run_at({1, 1}), "only cores were tested");
    EXPECT_EQ(health::Verdict(like_ranks(1)).summary(true)["result"], "incomplete");
}

TEST(Verdict, ComparesRanksHoweverFewAndShortTheRuns) {
    Json run = run_at({100, 50, 85});
    EXPECT_THAT(suspects_in(summary_of(like_ranks(3), run)), ElementsAre("rank 1 on node1"));
    run["seconds"] = 3600;
    EXPECT_THAT(suspects_in(summary_of(like_ranks(3), run)),
                ElementsAre("rank 1 on node1", "rank 2 on node2"));
    run["seconds"] = 0.01;
    Json ranks = like_ranks(3);
    for (Json& rank : ranks) rank["dgemm_gflops"] = rank["rank"] == 0 ? 50 : 100;
    EXPECT_THAT(suspects_in(summary_of(ranks, run)), ElementsAre("rank 0 on node0"));
}

TEST(Verdict, PassesALoneRankAndSaysThatNothingWasCompared) {
    EXPECT_THAT(health::headline(summary_of(like_ranks(1), run_at({1}))),
                testing::AllOf(testing::StartsWith("passed"), HasSubstr("nothing was compared")));
}

/// `rate` is of the share of the time that has gone.
std::string result_of_burn_in(int runs, double seconds, const std::function<double(double)>& rate) {
    health::Verdict verdict(like_ranks(1));
    for (int number = 0; number < runs; ++number) {
        Json run = run_at({rate(double(number) / (runs - 1))});
        run["started_after_seconds"] = seconds * number / runs;
        verdict.add(run);
    }
    return verdict.summary(true)["result"];
}

TEST(Verdict, SuspectsARateThatDoesNotHold) {
    constexpr double hours = 8 * 3600;
    const auto falling = [](double gone) { return 100 - 30 * gone; };
    for (const int runs : {2, 4, 5, 500})
        EXPECT_EQ(result_of_burn_in(runs, hours, falling), "suspect") << runs;
    EXPECT_EQ(result_of_burn_in(500, hours, [](double gone) { return 100 - 10 * gone; }),
              "suspect");
    for (const double middle : {0.5, 1.0}) {
        const auto dip = [=](double gone) { return std::abs(gone - middle) < 0.02 ? 70 : 100; };
        EXPECT_EQ(result_of_burn_in(500, hours, dip), "suspect") << middle;
    }

    const auto noisy = [](double gone) { return 100 - 2 * gone + 5 * std::sin(1e4 * gone); };
    EXPECT_EQ(result_of_burn_in(500, hours, noisy), "passed");
    EXPECT_EQ(result_of_burn_in(501, hours, [](double gone) { return gone == 0.5 ? 60 : 100; }),
              "passed");
    EXPECT_EQ(result_of_burn_in(20, 2, falling), "passed");  // too short to tell from noise
}

TEST(Verdict, NamesTheOneHostWhoseRateFalls) {
    health::Verdict verdict(like_ranks(9));
    for (int hour = 0; hour <= 8; ++hour) {
        for (int host = 0; host < 9; ++host) {
            Json run = run_at({host == 4 ? 108.0 - 2 * hour : 100});
            run.update(
                {{"host", "node" + std::to_string(host)}, {"started_after_seconds", 3600 * hour}});
            run["ranks"][0]["rank"] = host;
            verdict.add(run);
        }
    }
    EXPECT_THAT(suspects_in(verdict.summary(true)), ElementsAre("node4"));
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
