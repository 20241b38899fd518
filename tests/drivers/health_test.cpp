#include <random>

#include "drivers/common/relative_rates.hpp"
#include "drivers/health/course.hpp"
#include "drivers/health/judge.hpp"
#include "drivers/health/stall.hpp"
#include "drivers/health/wording.hpp"
#include "tests/drivers/made_up_jobs.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

using health::RankState;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(RelativeRates, ARateIsSetBesideTheOthersOfItsKindOnly) {
    const auto relative =
        driver::relative_rates({{"a", 10}, {"b", 500}, {"a", 8}, {"a", 0}, {"a", 10}});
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
    health::Judge judge(like_ranks(4));
    judge.add(run_at({100, 50, 85, 99}));
    for (int run = 0; run < 4; ++run) judge.add(run_at({100, 101, 85, 97}));
    const health::Verdict summary = judge.verdict(true);
    EXPECT_EQ(summary.result, "suspect");
    ASSERT_EQ(summary.suspects.size(), 1);
    EXPECT_EQ(summary.suspects[0].host, "node2");
    EXPECT_THAT(summary.suspects[0].evidence, HasSubstr("85%"));
}

TEST(Verdict, BlamesNoHostForWhatNoiseCouldExplainAndYetDoesNotPass) {
    const auto suspects_after = [](int rounds) {
        health::Judge judge(like_ranks(3));
        for (int round = 0; round < rounds; ++round) {
            for (const double rate : {60, 80, 130}) judge.add(run_at({100, rate, 100}));
        }
        EXPECT_EQ(judge.verdict(true).result, "suspect");
        return judge.verdict(true).suspects;
    };
    EXPECT_THAT(suspects_after(1), ElementsAre(testing::Field(&health::Part::host, "")));
    EXPECT_THAT(suspects_after(40), ElementsAre(testing::Field(&health::Part::host, "node1")));
}

TEST(Verdict, TakesTheMostCommonBitsToBeRightEvenIfTheFirstRunDiffers) {
    health::Judge judge(like_ranks(2));
    EXPECT_FALSE(judge.add(run_at({1, 1}, {"a", "wrong"})));
    EXPECT_TRUE(judge.add(run_at({1, 1}, {"a", "b"})));
    EXPECT_FALSE(judge.add(run_at({1, 1}, {"a", "b"})));
    const health::Verdict summary = judge.verdict(true);
    EXPECT_EQ(summary.result, "failed");
    EXPECT_EQ(nlohmann::json(summary.differences),
              nlohmann::json::parse(R"([{"first_run": 1, "runs": 1, "ranks": [1]}])"));
    EXPECT_EQ(summary.suspects[0].rank, 1);
}

TEST(Verdict, NamesTheHostOfOddBitsOnlyIfTheyStayedThere) {
    Ranks ranks = like_ranks(3);
    ranks[1].host = "node2";
    const auto suspects_after = [&](const std::vector<std::string>& odd) {
        health::Judge judge(ranks);
        for (int run = 0; run < 2; ++run) judge.add(run_at({1, 1, 1}, {"a", "b", "c"}));
        judge.add(run_at({1, 1, 1}, odd));
        return health::findings(judge.verdict(true));
    };
    EXPECT_THAT(suspects_after({"a", "x", "y"}), Contains(HasSubstr("node2: its share alone")));
    EXPECT_THAT(suspects_after({"x", "y", "c"}),
                testing::Not(Contains(HasSubstr("its share alone"))));
}

TEST(Verdict, JudgesAGpuByItsSensors) {
    const auto summary_with = [](const health::GpuReading& reading) {
        health::Judge judge(like_ranks(2));
        health::Run run = run_at({1, 1});
        run.ranks[1].gpus = std::vector{reading};
        judge.add(run);
        judge.add(run);
        return judge.verdict(true);
    };
    EXPECT_EQ(summary_with({"u", {"power cap"}}).result, "passed");
    const health::Verdict hot = summary_with({"u", {"heat"}});
    EXPECT_EQ(hot.result, "suspect");
    EXPECT_EQ(hot.suspects[0].rank, 1);
    EXPECT_EQ(hot.suspects[0].evidence, "GPU u was throttled by heat in 2 of its runs");
    const health::Verdict broken = summary_with({.uuid = "u", .uncorrected_errors = 1});
    EXPECT_EQ(broken.result, "failed");
    EXPECT_EQ(broken.gpus[0].uncorrected_errors, 2);
}

TEST(Verdict, RanksTheGpusOfOneHostApart) {
    health::Judge judge(like_ranks(1));
    for (const auto& [uuid, rate] : {std::pair{"a", 80.0}, {"b", 100.0}, {"c", 99.0}}) {
        health::Run run = run_at({rate});
        run.host = "node0";
        run.gpu = uuid;
        judge.add(run);
    }
    const health::Verdict summary = judge.verdict(true);
    EXPECT_EQ(summary.ranking.value()[0].gpu, "b");
    ASSERT_EQ(summary.suspects.size(), 1);
    EXPECT_EQ(summary.suspects[0].name, "node0 (a)");
}

TEST(Verdict, DoesNotPassWhatWasCutShort) {
    health::Judge judge(like_ranks(2));
    judge.add(run_at({1, 1}));
    EXPECT_EQ(judge.verdict(true).result, "passed");
    EXPECT_EQ(judge.verdict(false).result, "incomplete");
}

std::vector<std::string> suspects_in(const health::Verdict& summary) {
    std::vector<std::string> names;
    names.reserve(summary.suspects.size());
    for (const health::Suspect& suspect : summary.suspects) names.push_back(suspect.name);
    return names;
}

health::Verdict summary_of(const Ranks& ranks, const health::Run& run) {
    health::Judge judge(ranks);
    judge.add(run);
    return judge.verdict(true);
}

TEST(Verdict, NamesAHostThatDiffersFromMostOthers) {
    for (const int hosts : {2, 3}) {
        for (const bool gpus : {false, true}) {
            Ranks ranks = like_ranks(hosts);
            if (gpus) std::for_each(ranks.begin(), ranks.end(), give_gpu);
            const health::Run run = run_at(std::vector<double>(hosts, 1));
            EXPECT_EQ(summary_of(ranks, run).result, "passed");
            ranks[0].cpu_workers = 2;
            const health::Verdict summary = summary_of(ranks, run);
            EXPECT_EQ(summary.result, "suspect");
            EXPECT_THAT(suspects_in(summary), ElementsAre("node0"));
            EXPECT_THAT(health::findings(summary), ElementsAre(HasSubstr("with 2 CPU workers")));
        }
    }
}

TEST(Verdict, NamesOddHostsEvenIfTheyAreLikeEachOther) {
    Ranks ranks = like_ranks(5);
    for (const int rank : {0, 2, 4}) give_gpu(ranks[rank]);
    EXPECT_THAT(suspects_in(summary_of(ranks, run_at({9, 1, 9, 1, 9}))),
                ElementsAre("node1", "node3"));
}

TEST(Verdict, NamesAnOddRankButNotWhatEveryHostHas) {
    Ranks ranks = like_ranks(6);
    for (const int rank : {0, 3}) ranks[rank].cpu_workers = 3;
    const health::Run run = run_at({3, 4, 4, 3, 4, 4});
    for (health::RankRecord& rank : ranks) rank.host = rank.rank < 3 ? "a" : "b";
    EXPECT_EQ(summary_of(ranks, run).result, "passed");
    for (health::RankRecord& rank : ranks) rank.host = "a";
    EXPECT_THAT(suspects_in(summary_of(ranks, run)), ElementsAre("rank 0 on a", "rank 3 on a"));
}

TEST(Verdict, FailsAGpuThatCannotBeUsed) {
    Ranks ranks = like_ranks(3);
    for (const int rank : {0, 2}) give_gpu(ranks[rank]);
    ranks[1].gpu_problems = {"it has fallen off the bus"};
    const health::Verdict summary = summary_of(ranks, run_at({9, 1, 9}));
    EXPECT_EQ(summary.result, "failed");
    EXPECT_THAT(health::findings(summary),
                Contains("suspect: rank 1 on node1: it has fallen off the bus"));
}

TEST(Verdict, SaysWhatIsMissing) {
    const auto expect_missing = [](const Ranks& ranks, const health::Run& run, const char* words) {
        const health::Verdict summary = summary_of(ranks, run);
        EXPECT_EQ(summary.result, "incomplete") << words;
        EXPECT_THAT(summary.missing, ElementsAre(HasSubstr(words)));
    };
    using health::Run;
    for (const auto& [change, words] : std::vector<std::pair<void (*)(Run&), const char*>>{
             {[](Run& run) { run.n = 0; }, "nothing was solved"},
             {[](Run& run) { run.result = "unchecked"; }, "the check of 1 run"},
             {[](Run& run) { run.residual = 1e9; }, "threshold is above HPL's 16"},
             {[](Run& run) { run.ranks[2].share = 0; }, "rank 2 held no part"},
             {[](Run& run) { run.seconds = 0.01; }, "compare ranks 0-2"}}) {
        Run run = run_at({1, 1, 1});
        change(run);
        expect_missing(like_ranks(3), run, words);
    }
    Ranks without_driver = like_ranks(2);
    for (health::RankRecord& rank : without_driver) rank.gpu_problems = {"there is no driver"};
    expect_missing(without_driver, run_at({1, 1}), "only cores were tested");
    EXPECT_EQ(health::Judge(like_ranks(1)).verdict(true).result, "incomplete");
}

TEST(Verdict, ComparesRanksHoweverFewAndShortTheRuns) {
    health::Run run = run_at({100, 50, 85});
    EXPECT_THAT(suspects_in(summary_of(like_ranks(3), run)), ElementsAre("rank 1 on node1"));
    run.seconds = 3600;
    EXPECT_THAT(suspects_in(summary_of(like_ranks(3), run)),
                ElementsAre("rank 1 on node1", "rank 2 on node2"));
    run.seconds = 0.01;
    Ranks ranks = like_ranks(3);
    for (health::RankRecord& rank : ranks) rank.dgemm_gflops.emplace(rank.rank == 0 ? 50 : 100);
    EXPECT_THAT(suspects_in(summary_of(ranks, run)), ElementsAre("rank 0 on node0"));
}

TEST(Verdict, PassesALoneRankAndSaysThatNothingWasCompared) {
    EXPECT_THAT(health::headline(summary_of(like_ranks(1), run_at({1}))),
                testing::AllOf(testing::StartsWith("passed"), HasSubstr("nothing was compared")));
}

/// `rate` is of the share of the time that has gone.
std::string result_of_burn_in(int runs, double seconds, const std::function<double(double)>& rate) {
    health::Judge judge(like_ranks(1));
    for (int number = 0; number < runs; ++number) {
        health::Run run = run_at({rate(double(number) / (runs - 1))});
        run.started_after_seconds = seconds * number / runs;
        judge.add(run);
    }
    return judge.verdict(true).result;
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
    health::Judge judge(like_ranks(9));
    for (int hour = 0; hour <= 8; ++hour) {
        for (int host = 0; host < 9; ++host) {
            health::Run run = run_at({host == 4 ? 108.0 - 2 * hour : 100});
            run.host = "node" + std::to_string(host);
            run.started_after_seconds = 3600 * hour;
            run.ranks[0].rank = host;
            judge.add(run);
        }
    }
    EXPECT_THAT(suspects_in(judge.verdict(true)), ElementsAre("node4"));
}

TEST(Stall, IsBlamedOnSilenceBeforeATask) {
    using enum RankState;
    const std::vector<std::string> hosts{"a", "b", "b", "c"};
    const auto blamed = [&](RankState first, RankState second, RankState third, RankState fourth) {
        return health::diagnose_stall({{0, first}, {1, second}, {2, third}, {3, fourth}}, 0, hosts,
                                      9)
            .ranks;
    };
    EXPECT_THAT(blamed(waiting, waiting, busy, waiting), testing::ElementsAre(2));
    EXPECT_THAT(blamed(busy, silent, waiting, waiting), testing::ElementsAre(1));
    EXPECT_THAT(blamed(busy, silent, silent, waiting), testing::ElementsAre(1, 2));
    EXPECT_THAT(blamed(waiting, silent, silent, silent), testing::ElementsAre(0));
    EXPECT_THAT(blamed(waiting, waiting, waiting, waiting), testing::IsEmpty());
}

TEST(Stall, OnlySilenceIsALossAndNotIfTheWitnessMayBeCutOff) {
    using enum RankState;
    const auto lost = [](RankState second, RankState third) {
        const auto loss =
            health::diagnose_loss({{0, waiting}, {1, second}, {2, third}}, 0, {"a", "b", "c"}, 1);
        return loss ? loss->hosts : std::set<std::string>();
    };
    EXPECT_THAT(lost(waiting, silent), ElementsAre("c"));
    EXPECT_THAT(lost(waiting, waiting), testing::IsEmpty());
    EXPECT_THAT(lost(silent, silent), testing::IsEmpty());
}

TEST(Course, KeepsTheExtremesOfAnyNumberOfRunsInFewStretches) {
    health::Course course;
    for (int number = 0; number < 5000; ++number) {
        health::Run run = run_at({number == 1234 ? 7.0 : 100.0});
        run.started_after_seconds = number;
        run.residual = number == 99 ? NAN : 0.5;
        course.add(run);
    }
    using Stretch = health::Course::Stretch;
    const auto stretches = course.stretches();
    EXPECT_THAT(stretches.size(), testing::AllOf(testing::Ge(200), testing::Le(401)));
    const auto dip =
        std::ranges::min(stretches, {}, [](const Stretch& each) { return each.gflops.least; });
    EXPECT_EQ(dip.gflops.least, 7);
    EXPECT_NEAR(dip.time.most, 1235, 25);
    EXPECT_EQ(course.over_all(&Stretch::residual).most, 0.5);
    EXPECT_EQ(course.seconds(), 5000);
}

TEST(Wording, GivesTimesAndRatesAsPeopleReadThem) {
    for (const auto& [seconds, words] : {std::pair{0.25, "0.25 s"},
                                         {59.99, "1 min"},
                                         {725.0, "12 min 5 s"},
                                         {3599.9, "1 h"},
                                         {4980.0, "1 h 23 min"},
                                         {2e5, "2 d 8 h"}})
        EXPECT_EQ(health::format_duration(seconds), words);
    EXPECT_EQ(health::format_rate(4.1234e15, "flop/s"), "4.123 Pflop/s");
}

}  // namespace
}  // namespace inlay::test
