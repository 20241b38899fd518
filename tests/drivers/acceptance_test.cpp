#include <fmt/format.h>

#include <fstream>
#include <set>

#include "runtime/gpu/gpu.hpp"
#include "tests/drivers/made_up_jobs.hpp"
#include "tests/support/hpl_dat.hpp"
#include "tests/support/shell.hpp"

namespace inlay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

using ProgramPlan = InShell;
using ProgramBurnIn = InShell;
using ProgramReport = InShell;
using LaunchedProgramBurnIn = InShell;

constexpr const char* plan_for_h100s = "inlay-hpl --dry-run --gpu-model h100 --ranks-per-host 8 ";

TEST_F(ProgramPlan, TheGridAndTheLinkChangeAClustersTime) {
    const auto seconds = [&](const std::string& options) {
        EXPECT_EQ(shell(plan_for_h100s + options + " -N 200000 --nb 1024 --json p.json"), 0);
        return json("p.json")["planned"][0]["predicted_seconds"].get<double>();
    };
    const double usual = seconds("-P 2 -Q 8 --link 25G");
    EXPECT_EQ(json("p.json")["status"], "planned");
    EXPECT_EQ(json("p.json")["ranks"][15]["host"], "host 2");
    EXPECT_EQ(json("p.json")["planned"][0]["fits"], true);
    constexpr double sixteen_at_peak = 16 * 67e12;
    EXPECT_GT(usual, 2.0 / 3 * 8e15 / sixteen_at_peak);
    EXPECT_GT(seconds("-P 2 -Q 8 --link 1G"), 2 * usual);
    EXPECT_NE(seconds("-P 16 -Q 1 --link 25G"), usual);
}

TEST_F(ProgramPlan, FillsAShareOfMemoryAndTakesADataSheet) {
    const auto plan = [&](const std::string& options) {
        EXPECT_EQ(shell("inlay-hpl --dry-run --gpus 0 --json p.json " + options), 0);
        return json("p.json")["planned"][0];
    };
    const auto modelled = plan("-N 50% --gpu-model h100");
    EXPECT_NEAR(modelled["rank_bytes"].get<double>() / 0x1p30, 76.0 / 2, 2);
    EXPECT_THAT(out, testing::ContainsRegex("Predicted rate: [0-9.]+ Tflop/s"));
    EXPECT_THAT(out, Not(HasSubstr("data sheet")));
    // A card with twice an H100's figures.
    const auto doubled = plan("-N 25% --gpu-model fp64=134T,bandwidth=6.7TB/s,memory=160G");
    EXPECT_THAT(out, HasSubstr("rests on the data sheet"));
    EXPECT_NEAR(
        doubled["predicted_gflops"].get<double>() / modelled["predicted_gflops"].get<double>(), 1.9,
        0.15);
}

TEST_F(ProgramPlan, SaysWhatDoesNotFit) {
    const auto large = std::string(plan_for_h100s) + "-N 400000 --nb 1024 -P 2 -Q 4 --json p.json";
    ASSERT_EQ(shell(large + " --host-memory 2T"), 0);
    EXPECT_THAT(out, testing::HasSubstr("larger than the GPUs, so it is kept in host memory"));
    EXPECT_EQ(json("p.json")["planned"][0]["beyond_gpus"], true);
    ASSERT_EQ(shell(large + " --host-memory 1T"), 0);
    EXPECT_THAT(out, testing::ContainsRegex("does not fit: .* of memory on host 1"));
    ASSERT_EQ(shell(large + " --mxp"), 0);
    EXPECT_THAT(out, testing::ContainsRegex("does not fit: .* of each GPU's memory"));
    EXPECT_EQ(json("p.json")["planned"][0]["fits"], false);
    ASSERT_EQ(
        shell(
            "inlay-hpl --dry-run --gpus 0 -N 20000 --ranks 4 --ranks-per-host 4 --host-memory 2G"),
        0);
    EXPECT_THAT(out, testing::ContainsRegex("does not fit: .* of memory on host 1"));
}

TEST_F(ProgramPlan, WritesAnInputThatFillsTheClusterAndOverwritesNone) {
    const std::string propose =
        std::string(plan_for_h100s) + "-N auto --ranks 8 --write-dat new.dat";
    ASSERT_EQ(shell(propose + " --json p.json"), 0);
    const auto proposed = json("p.json")["planned"];
    EXPECT_EQ(int(proposed[0]["p"]) * int(proposed[0]["q"]), 8);
    EXPECT_EQ(proposed[0]["fits"], true);
    EXPECT_GT(proposed[0]["matrix_bytes"], 8 * 60e9);
    ASSERT_EQ(shell(std::string(plan_for_h100s) + "new.dat --json p.json"), 0);
    EXPECT_THAT(err, Not(HasSubstr("warning")));
    EXPECT_EQ(json("p.json")["planned"], proposed);

    here.write("new.dat", "mine");
    EXPECT_EQ(shell(propose), 1);
    EXPECT_THAT(err, HasSubstr("would overwrite new.dat"));
    EXPECT_EQ(here.read("new.dat"), "mine");
}

TEST_F(ProgramPlan, RefusesBadOptionsByName) {
    for (const auto& [options, cause] : std::vector<std::pair<std::string, std::string>>{
             {"-N 10,000", "a comma separates values"},
             {"-N 100,", "-N: '100,'"},
             {"--nb 32,auto", "--nb: '32,auto'"},
             {"-N 101%", "up to 100%"},
             {"--duration 1:30", "write 1:30:00 or 0:1:30"},
             {"--dry-run --gpu-model fp46=1T", "'fp46=1T' is not fp64="},
             {"--stall-timeout 0.2", "--stall-timeout"},
             {"--ranks 4", "requires --dry-run"},
             {"--dry-run --ranks 4 -P 4 -Q 2", "more ranks than --ranks"},
             {"--dry-run --gpu-model z9", "those that ship are"}}) {
        EXPECT_EQ(shell("inlay-hpl " + options), 1) << options;
        EXPECT_THAT(err, HasSubstr(cause));
    }
}

TEST_F(ProgramPlan, NoNumericOptionTakesASenselessValue) {
    const std::vector<std::pair<std::string, std::string>> commands{
        {"inlay-hpl -N 8", "--min-gflops --duration --stall-timeout --repeat -P --nb --balance"},
        {"inlay-hpl -N 8", "--cpus --gpus --gpu-memory --window"},
        {"inlay-hpl --dry-run", "--link --latency --ranks --ranks-per-host --host-memory"},
        {"inlay bench gels", "-N -M --rhs --nb --repeat"},
        {"inlay bench transfer", "--size"},
        {"inlay compare --simulate", "--noise --seed --gpu-memory"}};
    for (const auto& [command, options] : commands) {
        // Where there are units, a plain nan would be refused as one.
        shell(fmt::format(
            R"(for option in {}; do for value in 'nan()' -1; do
              {} $option $value 2>&1 | grep -q -e "error: $option: " || echo $option $value
              done; done)",
            options, command));
        EXPECT_EQ(out, "") << command;
    }
    EXPECT_EQ(shell("inlay-hpl -N 8 --min-gflops nan"), 1);
    ASSERT_EQ(shell("inlay-hpl -N 8 --gpus 0 --repeat 010"), 0);
    EXPECT_EQ(occurrences(out, "PASSED"), 10);
}

TEST_F(ProgramBurnIn, ASweepOfListsNamesItsBestRun) {
    ASSERT_EQ(shell("inlay-hpl -N 30,400 --nb 32,64 --json r.json"), 0);
    EXPECT_EQ(occurrences(out, "PASSED"), 4);
    const auto runs = json("r.json")["runs"];
    const auto best = *std::max_element(runs.begin(), runs.end(), [](const auto& a, const auto& b) {
        return a["gflops"] < b["gflops"];
    });
    EXPECT_THAT(
        err, HasSubstr("the best run was N = " + best["n"].dump() + ", NB = " + best["nb"].dump()));
}

TEST_F(ProgramBurnIn, RepeatsAgreeToTheBitAndAllAreKept) {
    ASSERT_EQ(
        shell("inlay-hpl -N 333 --nb 32 --gpus 0 --cpus 3 --repeat 12 --json r.json; ls > files"),
        0);
    EXPECT_THAT(err, HasSubstr("verdict: passed: 12 runs, 0 failed the check, 0 of 12 differed"));
    EXPECT_THAT(out, Not(HasSubstr("verdict")));
    const auto results = json("r.json");
    EXPECT_EQ(results["runs"].size(), 12);
    EXPECT_EQ(results["verdict"]["problems"][0]["runs"], 12);
    EXPECT_EQ(here.read("files"), "files\nr.json\n");
}

TEST_F(ProgramBurnIn, ASlowRunFailsTheStatusAndNotTheCheck) {
    EXPECT_EQ(shell("inlay-hpl -N 100 --min-gflops 1e9 --json r.json"), 1);
    EXPECT_EQ(occurrences(out, "PASSED"), 1);
    EXPECT_THAT(err, HasSubstr("verdict: failed: 1 run, 0 failed the check, 1 below --min-gflops"));
    EXPECT_EQ(json("r.json")["runs"][0]["result"], "passed");
    EXPECT_EQ(shell("inlay-hpl -N 100 --gpus 0 --min-gflops 1e-9"), 0);
}

TEST_F(ProgramBurnIn, DoesNotPassWithTheCheckOff) {
    here.write("HPL.dat", hpl_dat({{13, "-16"}}));
    EXPECT_EQ(shell("inlay-hpl --gpus 0 --repeat 2 --json r.json"), 1);
    EXPECT_THAT(err, HasSubstr("missing: the check of 2 runs"));
    EXPECT_EQ(json("r.json")["verdict"]["result"], "incomplete");
}

TEST_F(ProgramBurnIn, AJobThatSolvedNothingDoesNotPass) {
    here.write("HPL.dat", hpl_dat({{6, "0 Ns"}}));
    EXPECT_EQ(shell("inlay-hpl --gpus 0 --json r.json"), 1);
    EXPECT_EQ(occurrences(out, "PASSED"), 1);
    EXPECT_THAT(err, HasSubstr("warning: HPL.dat, line 6: N is 0"));
    EXPECT_THAT(err, HasSubstr("missing: nothing was solved"));
    EXPECT_EQ(json("r.json")["verdict"]["result"], "incomplete");
}

TEST_F(ProgramBurnIn, EveryEarlierResultIsKeptAndNamed) {
    const std::string hpl = "inlay-hpl -N 50 --gpus 0 --json r.json";
    EXPECT_EQ(shell(hpl + " --min-gflops 1e9"), 1);
    const std::string first = here.read("r.json");
    ASSERT_EQ(shell(hpl), 0);
    EXPECT_THAT(err, HasSubstr("the earlier r.json is kept as r.1.json"));
    EXPECT_EQ(json("r.json")["earlier_result"], "r.1.json");
    const std::string second = here.read("r.json");
    // A plan may not replace a result either, but is not worth keeping.
    ASSERT_EQ(shell(hpl + " --dry-run && " + hpl + " && LC_ALL=C ls"), 0);
    EXPECT_THAT(out, testing::EndsWith("\nr.1.json\nr.2.json\nr.json\n"));
    EXPECT_EQ(here.read("r.1.json"), first);
    EXPECT_EQ(here.read("r.2.json"), second);
}

// The first job fails, and outlives the others.
TEST_F(ProgramBurnIn, JobsThatOverlapLoseNoResult) {
    here.write("HPL.dat", hpl_dat({{4, "8"}}));
    ASSERT_EQ(shell(R"(hpl="inlay-hpl --gpus 0 --json r.json"
        $hpl --min-gflops 1e9 --duration 1h & first=$!
        until grep -qs PASSED HPL.out; do sleep 0.05; done
        $hpl; echo "status $?" >&2
        (mkdir other && cd other && inlay-hpl -N 50 --gpus 0 --json ../r.json > output)
        kill $first; wait $first; LC_ALL=C ls)"),
              0);
    EXPECT_THAT(err, HasSubstr("cannot write HPL.out: another job is writing it\nstatus 1"));
    EXPECT_THAT(err, HasSubstr("this one's results are in r.1.json"));
    EXPECT_EQ(out, "HPL.dat\nHPL.out\nother\nr.1.json\nr.json\n");
    EXPECT_EQ(json("r.1.json")["verdict"]["result"], "failed");
    EXPECT_EQ(json("r.1.json")["runs"].size(), occurrences(here.read("HPL.out"), "PASSED"));
    EXPECT_EQ(json("r.json")["verdict"]["result"], "passed");
    EXPECT_EQ(json("r.json")["earlier_result"], "../r.1.json");
}

TEST_F(ProgramBurnIn, JobsThatStartTogetherEachKeepOneFile) {
    shell("for n in 1 2 3 4; do inlay-hpl -N $n --gpus 0 --cpus 1 --json r.json & done; wait");
    std::set<int> orders;
    for (const char* name : {"r.json", "r.1.json", "r.2.json", "r.3.json"}) {
        EXPECT_EQ(json(name)["status"], "complete");
        orders.insert(json(name)["runs"][0]["n"].get<int>());
    }
    EXPECT_THAT(orders, testing::ElementsAre(1, 2, 3, 4));
}

TEST_F(LaunchedProgramBurnIn, ARankThatSatOutIsMissing) {
    EXPECT_EQ(shell("mpirun -np 2 inlay-hpl -N 100 -P 1 -Q 1 --gpus 0 --repeat 2"), 1);
    EXPECT_THAT(err, HasSubstr("missing: rank 1 held no part"));
}

TEST_F(LaunchedProgramBurnIn, AGpuThatCannotBeUsedFailsTheJob) {
    if (!gpu::inventory().devices.empty()) GTEST_SKIP() << "the card would be a real one's twin";
    here.write("host.xml", topology_with_a_dead_gpu(1));
    EXPECT_EQ(shell(R"(unset CUDA_VISIBLE_DEVICES; hpl="inlay-hpl -N 100 --nb 16 --json r.json"
        mpirun -np 1 $hpl --gpus 0 : -np 1 env HWLOC_XMLFILE=host.xml $hpl)"),
              1);
    EXPECT_THAT(err, testing::ContainsRegex("suspect: rank 1 on [^\n]* cannot be used"));
    EXPECT_THAT(err, HasSubstr("verdict: failed"));
}

// L is not kept, so a flip there shows only in later columns. The faulty rank has the last ones.
TEST_F(LaunchedProgramBurnIn, OneFlippedBitFailsTheVerdict) {
    shell(R"(hpl="inlay-hpl -N 384 --nb 64 --gpus 0 --duration 1h --json r.json"
        runs() { grep -c PASSED output; }
        two_more() { for ((last = $(runs) + 2; $(runs) < last; )); do sleep 0.05; done; }
        touch output
        mpirun -np 1 bash -c "echo \$\$ > pid; exec $hpl" : -np 1 env LD_PRELOAD=)" FAULTY_BLAS
          R"( $hpl >> output &
        two_more; touch flip
        while [[ -e flip ]]; do sleep 0.05; done
        two_more; kill $(cat pid); wait)");
    EXPECT_THAT(err, HasSubstr("warning: possible silent corruption"));
    const auto verdict = json("r.json")["verdict"];
    EXPECT_EQ(verdict["result"], "failed");
    EXPECT_EQ(verdict["failed_runs"], 0);
    EXPECT_EQ(verdict["differing_runs"], 1);
    EXPECT_THAT(verdict["differences"][0]["ranks"].get<std::vector<int>>(), testing::Contains(1));
}

TEST_F(LaunchedProgramBurnIn, EachHostIgnoresTheFilesGridAndIsRanked) {
    here.write("HPL.dat", hpl_dat({{11, "8"}, {12, "8"}}));
    ASSERT_EQ(shell("mpirun -np 2 inlay-hpl --each host --gpus 0 --json r.json"), 0);
    const auto results = json("r.json");
    EXPECT_EQ(results["runs"][0]["q"], 2);
    EXPECT_EQ(results["runs"][0]["host"], results["ranks"][1]["host"]);
    EXPECT_THAT(err, HasSubstr("1. " + std::string(results["verdict"]["ranking"][0]["host"])));
}

TEST_F(LaunchedProgramBurnIn, EachGpuNeedsOneForEveryRank) {
    EXPECT_EQ(shell("mpirun -np 2 inlay-hpl -N 100 --gpus 0 --each gpu"), 1);
    EXPECT_EQ(occurrences(err, "--each gpu needs one rank for each GPU"), 1);
}

// It is stopped for so much of the time that no load on the machine can hide it.
// The third is like no other.
TEST_F(LaunchedProgramBurnIn, TheCheckNamesACrippledRankAndAnOddOne) {
    EXPECT_EQ(shell(R"(check="inlay-hpl --check --json c.json --gpus 0 --cpus"
        mpirun -np 1 $check 1 : -np 1 bash -c "echo \$\$ > pid; exec $check 1" : -np 1 $check 2 &
        until [[ -s pid ]]; do sleep 0.1; done
        while kill -STOP $(< pid); do sleep 0.1; kill -CONT $(< pid); sleep 0.02; done
        wait $!)"),
              1);
    EXPECT_THAT(out, testing::ContainsRegex("rank 0 on [^\n]*: DGEMM [^\n]* memory [^\n]* link"));
    EXPECT_THAT(out, testing::ContainsRegex("Outlier: rank 1 on [^\n]*: its DGEMM"));
    EXPECT_THAT(out, testing::ContainsRegex("Outlier: rank 2 on [^\n]*: it has 2 CPU workers"));
    EXPECT_THAT(out, HasSubstr("Not compared, as no other is like it: DGEMM, on rank 2"));
    const auto results = json("c.json");
    EXPECT_LT(results["check"][1]["dgemm"], results["check"][0]["dgemm"]);
    EXPECT_EQ(results["verdict"]["result"], "suspect");
}

TEST_F(ProgramReport, ShowsTheLatestBesideTheReleasesAndKeepsTextAsText) {
    ASSERT_EQ(shell("inlay-hpl -N 100 --gpus 0 --repeat 5 --json r.json"), 0);
    auto results = json("r.json");
    results["ranks"][0]["host"] = "<script>&";
    here.write("<b>.json", results.dump());
    ASSERT_EQ(shell("inlay report '<b>.json' " RELEASED_FILES "/hpl.json"), 0);
    const std::string page = here.read("report.html");
    EXPECT_THAT(page, HasSubstr("Verdict: passed: 5 runs"));
    EXPECT_THAT(page, HasSubstr("Changes since hpl.json"));
    EXPECT_THAT(page, HasSubstr("&#60;script&#62;&#38;"));
    for (const char* markup : {"<script", "<b>", "src=", "href="})
        EXPECT_THAT(page, Not(HasSubstr(markup)));
}

TEST_F(ProgramReport, OpensWithTheWorstFileAndItsCause) {
    auto results = nlohmann::json::parse(std::ifstream(RELEASED_FILES "/hpl.json"));
    results["started"] = "2026-01-02T00:00:00Z";
    here.write("burn-in.json", results.dump());
    results["started"] = "2026-01-01T00:00:00Z";
    results["ranks"].push_back(results["ranks"][0]);
    results["ranks"][1].update({{"rank", 1}, {"gpu_problems", {"GPU 3 is dead"}}});
    here.write("hosts.json", results.dump());
    for (const char* files : {"hosts.json burn-in.json", "burn-in.json hosts.json"}) {
        ASSERT_EQ(shell(std::string("inlay report ") + files), 0);
        const std::string page = here.read("report.html");
        const std::string top = page.substr(0, page.find("verdict passed"));
        ASSERT_NE(top, page);
        for (const char* words : {"Verdict: failed", "hosts.json", "GPU 3 is dead"})
            EXPECT_THAT(top, HasSubstr(words));
    }
}

TEST_F(ProgramReport, FoldsAThousandRanksAwayBehindTheWorst) {
    auto results = nlohmann::json::parse(std::ifstream(RELEASED_FILES "/hpl.json"));
    nlohmann::json& ranks = results["ranks"];
    for (int rank = 1; rank < 1000; ++rank) {
        ranks.push_back(ranks[0]);
        ranks[rank].update({{"rank", rank}, {"host", fmt::format("node{}", rank)}});
    }
    ranks[777]["gpu_problems"] = {"it is dead"};
    results["min_gflops"] = 5000;
    here.write("r.json", results.dump());
    ASSERT_EQ(shell("inlay report r.json"), 0);
    const std::string page = here.read("report.html");
    EXPECT_LT(page.size(), 1e6);
    EXPECT_EQ(page.find("<td>node777"), page.find("<td>node"));
    EXPECT_THAT(page, HasSubstr("<summary>988 more</summary>"));
    EXPECT_THAT(page, HasSubstr("required: 5 Tflop/s"));
}

TEST_F(ProgramReport, NamesTheKeyAtFault) {
    for (const auto& [patch, cause] : std::vector<std::pair<std::string, std::string>>{
             {R"("op": "remove", "path": "/runs/0/result")",
              "in 'runs', the key 'result' is missing"},
             {R"("op": "add", "path": "/runs/0/result", "value": "FAILED")", "result is 'FAILED'"},
             {R"("op": "add", "path": "/runs/0/gflops", "value": "1,5")", "in 'runs', in 'gflops'"},
             {R"("op": "add", "path": "/runs/0/gflops", "value": null)", "no rate"},
             {R"("op": "add", "path": "/runs/0/ranks/0/rank", "value": 7)", "has rank 7"}}) {
        const auto whole = nlohmann::json::parse(std::ifstream(RELEASED_FILES "/hpl.json"));
        here.write("r.json", whole.patch(nlohmann::json::parse("[{" + patch + "}]")).dump());
        EXPECT_EQ(shell("inlay report r.json"), 1);
        EXPECT_THAT(err, HasSubstr(cause));
    }
}

TEST_F(ProgramReport, ARunWhoseNormsWereNanHasFailed) {
    auto results = nlohmann::json::parse(std::ifstream(RELEASED_FILES "/hpl.json"));
    results["runs"][0].update({{"result", "failed"}, {"residual", nullptr}});
    results["runs"][0]["norms"]["x_1"] = nullptr;
    here.write("r.json", results.dump());
    ASSERT_EQ(shell("inlay report r.json"), 0);
    EXPECT_THAT(here.read("report.html"), HasSubstr("Verdict: failed"));
}

TEST_F(ProgramReport, RefusesWhatIsNoResultAndOverwritesNone) {
    here.write("half.json", R"({"format": 1, "status": )");
    here.write("later.json", R"({"format": 2})");
    here.write("deep.json",
               R"({"format": )" + std::string(200'000, '[') + std::string(200'000, ']') + "}");
    for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
             {"none.json", "cannot read none.json"},
             {"deep.json", "nested over 64 deep"},
             {"half.json", "half.json is not a result file"},
             {"later.json", "later.json is not a result file of inlay-hpl: it has format 2"},
             {"later.json -o ./later.json", "would overwrite later.json"}}) {
        EXPECT_EQ(shell("inlay report " + arguments), 1);
        EXPECT_THAT(err, HasSubstr(cause));
    }
    EXPECT_FALSE(std::filesystem::exists(here.path() / "report.html"));
}

}  // namespace
}  // namespace inlay::test
