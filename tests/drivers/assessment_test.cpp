#include "drivers/acceptance/assessment.hpp"

#include "drivers/health/judge.hpp"
#include "tests/drivers/made_up_jobs.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

using acceptance::Assessment;
using acceptance::Expectations;
using testing::ElementsAre;
using testing::HasSubstr;

/// Four like nodes with a GPU each, and what a check and a burn-in would read on them.
class FourNodes : public testing::Test {
protected:
    FourNodes() {
        for (health::RankRecord& rank : ranks) {
            give_gpu(rank);
            rank.host_cores = 4;
            rank.host_memory_bytes = 503 * 0x1p30;
        }
    }

    [[nodiscard]] health::Summary step(const char* name, bool is_check) const {
        health::Summary summary{name, {}, {}};
        summary.job.ranks = ranks;
        summary.job.benchmark = "HPL";
        summary.job.status = "complete";
        health::Judge judge(ranks);
        if (is_check) summary.job.check = rates;
        if (!is_check) summary.job.interruptions = interruptions;
        for (int run = 0; !is_check && run < 5; ++run) judge.add(run_at(while_busy));
        summary.job.verdict = judge.verdict_on(summary.job);
        return summary;
    }

    [[nodiscard]] Assessment assess(const std::string& expected = "hosts = 4") const {
        return Assessment::of({step("check.json", true), step("burn-in.json", false)},
                              Expectations::parse(expected, "f"));
    }

    void expect_node2_alone(const char* result, const char* reason) const {
        const Assessment found = assess();
        EXPECT_EQ(found.result, result);
        EXPECT_THAT(found.drain_list(),
                    testing::MatchesRegex(fmt::format("node2\t[^\n]*{}[^\n]*\n", reason)));
        EXPECT_THAT(found.findings, testing::IsEmpty());
    }

    Ranks ranks = like_ranks(4);
    std::vector<health::RankRates> rates{4, {50e12, 200e9, 2e12, 50e9, 25e9, 25e9}};
    std::vector<double> while_busy{100, 100, 100, 100};
    std::vector<health::Interruption> interruptions;
};

TEST_F(FourNodes, PassWhatWasBoughtAndWhatOneOfThemWrote) {
    EXPECT_EQ(
        assess("cores = 4\nmemory = 512 GB\ngpus = 1\ngpu_model = h100\nhpl = 400 Gflop/s").result,
        "passed");
    const std::string written = acceptance::format_expectations(step("check.json", true).job);
    EXPECT_EQ(Expectations::parse(written, "f").floors.at("dgemm"), 45e12);
    EXPECT_EQ(assess(written).headline(), "passed: no node to drain");
}

TEST_F(FourNodes, OneHasHalfItsCores) {
    ranks[2].cpu_workers = 2;
    expect_node2_alone("suspect", "with 2 CPU workers");
}

TEST_F(FourNodes, OneLacksAMemoryModule) {
    ranks[2].host_memory_bytes = 487 * 0x1p30;
    expect_node2_alone("suspect", "487.00 GiB of memory");
    EXPECT_EQ(assess("memory = 512 GiB").result, "failed");
}

TEST_F(FourNodes, OneIsSlowed) {
    while_busy[2] = 85;
    expect_node2_alone("suspect", "while busy it ran at 85%");
}

TEST_F(FourNodes, ASlowLinkNamesItsNodeAndNotTheNeighbours) {
    rates[1].link = rates[2].link = rates[2].network = 5e9;
    expect_node2_alone("suspect", "link to another node has 20%");
    EXPECT_THAT(assess("link = 20 GB/s").drain, testing::SizeIs(1));
}

TEST_F(FourNodes, ASlowLinkBetweenFastNodesNamesNeitherAndDoesNotPass) {
    rates[1].link = 5e9;
    EXPECT_EQ(assess().result, "suspect");
    EXPECT_EQ(assess().drain_list(), "");
    EXPECT_THAT(assess().findings, ElementsAre(HasSubstr("from node1 to node2")));
}

TEST_F(FourNodes, OneHasADeadGpu) {
    ranks[2].gpus = ranks[2].gpu_uuids = {};
    ranks[2].gpu_problems = {"its GPU\nhas\tfallen off"};
    expect_node2_alone("failed", "its GPU.has.fallen off");
    EXPECT_EQ(assess().drain[0].reasons.size(), 2);  // though both steps found both
}

TEST_F(FourNodes, OneWasLostInAnEarlierJob) {
    interruptions = {{"killed"}};
    EXPECT_EQ(assess().result, "passed");
    interruptions.push_back(
        {"interrupted", health::Stall{"it was lost", 1, 0, {2}, {}, {"node2"}}});
    expect_node2_alone("suspect", "it was lost");
}

TEST_F(FourNodes, AllFailAFloorThatAllFallShortOf) {
    for (const std::string line :
         {"cores = 8", "memory = 1 TiB", "gpus = 2", "gpu_model = B200", "dgemm = 51 Tflop/s",
          "memory_rate = 201 GB/s", "gpu_memory_rate = 3 TB/s", "bus = 51 GB/s",
          "link = 400 Gb/s"}) {
        const Assessment found = assess(line);
        EXPECT_EQ(found.headline(), "failed: 4 nodes to drain") << line;
        EXPECT_THAT(found.drain_list(),
                    HasSubstr("node3\t" + line.substr(0, line.find(' ')) + " is "));
    }
    const Assessment found = assess("hpl = 401 Gflop/s\nhosts = 5");
    EXPECT_EQ(found.result, "failed");
    EXPECT_THAT(found.findings,
                ElementsAre(HasSubstr("hosts is 4"), HasSubstr("below the floor of 401 Gflop/s")));
}

TEST_F(FourNodes, AFloorThatNothingMeasuredDoesNotPass) {
    EXPECT_EQ(assess("host_hpl = 1 Gflop/s").result, "incomplete");
}

TEST_F(FourNodes, TheWorstComesFirst) {
    while_busy[0] = 50;
    rates[0].dgemm = 1e12;
    ranks[3].gpu_problems = {"one is dead"};
    rates[1].bus = 1e9;
    using acceptance::SickHost;
    const auto named = [](const char* host) { return testing::Field(&SickHost::host, host); };
    EXPECT_THAT(assess().drain, ElementsAre(named("node3"), named("node0"), named("node1")));
}

}  // namespace
}  // namespace inlay::test
