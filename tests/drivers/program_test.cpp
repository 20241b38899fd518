#include <regex>

#include "interfaces/routines/list.hpp"
#include "tests/support/hpl_dat.hpp"
#include "tests/support/shell.hpp"

namespace inlay::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using Program = InShell;

/// Ramble takes any line with four integers, a time and a rate. SuperBench takes the second line
/// below one with `T/V`. The others look for HPL's codes and names.
int signs_of_hpl(const std::string& output) {
    const std::regex row(R"(( +\d+){4} +\d+\.\d+ +\S)");
    int signs = std::regex_search(output, row) ? 1 : 0;
    for (const char* word : {"T/V", "WR", "WC", "HPLinpack", "HPL_pdgesv"})
        signs += std::min(1, occurrences(output, word));
    return signs;
}

TEST_F(Program, PrintsWhatHplsParsersExpect) {
    here.write("HPL.dat", hpl_dat({{5, "2"}, {6, "100 0"}}));
    ASSERT_EQ(shell("inlay-hpl"), 0);
    EXPECT_THAT(out, HasSubstr("HPLinpack 2.3"));
    EXPECT_THAT(out, HasSubstr("\nN      :     100        0 \nNB     :      16 \n"));
    EXPECT_THAT(
        out, ContainsRegex(
                 "Time {17}Gflops\n-{80}\nWR11C2R4 {9}100    16     1     1 {15}[0-9]\\.[0-9]{2} "
                 "{13}[0-9]\\.[0-9]{4}e[-+][0-9]{2}\nHPL_pdgesv\\(\\) start time "));
    EXPECT_THAT(out, HasSubstr("\nT/V                N    NB     P     Q               Time   "));
    EXPECT_EQ(signs_of_hpl(out), 5);
    EXPECT_EQ(occurrences(out, "WR"), 2);
    EXPECT_EQ(occurrences(out, "_oo/"), 2);
    EXPECT_EQ(occurrences(out, " ...... PASSED\n"), 2);
    EXPECT_THAT(out, HasSubstr("Finished      2 tests with the following results:\n"
                               "              2 tests completed and passed residual checks,\n"));
    EXPECT_EQ(occurrences(err, "have no effect"), 1);
}

TEST_F(Program, OptionsOverrideTheFileAndJsonHoldsTheRuns) {
    here.write("my \"deck\"", hpl_dat({{11, "4"}, {4, "8"}}));
    ASSERT_EQ(shell("inlay-hpl my* -N 1000 --nb 5000 -P 1 --gpus 0 --repeat 2 --json r.json"), 0);
    EXPECT_EQ(out, "");
    EXPECT_EQ(occurrences(here.read("HPL.out"), "PASSED"), 2);
    const auto results = json("r.json");
    EXPECT_EQ(results["format"], 1);
    EXPECT_EQ(results["status"], "complete");
    ASSERT_EQ(results["runs"].size(), 2U);
    EXPECT_EQ(results["runs"][1]["nb"], 5000);
    EXPECT_NEAR(results["runs"][1]["norms"]["x_1"].get<double>(), 2619.625251, 1e-6);
}

TEST_F(Program, MxpReadsItsOwnDialectAndIsNotMistakenForHpl) {
    here.write("HPL-MxP.dat",
               "title\ntitle\nmxp.out\n6\n2\n200 0\n1\n48\n1\n1 P\n1 Q\n16.0\n2\n0 1 BCASTs\n");
    ASSERT_EQ(shell("inlay-hpl --mxp --json r.json"), 0);
    EXPECT_THAT(out, HasSubstr("NOT HPL results"));
    EXPECT_THAT(out, ContainsRegex("\nHPL-MxP {10}200    48 "));
    EXPECT_EQ(occurrences(out, "PASSED"), 4);
    EXPECT_EQ(signs_of_hpl(out), 0);
    EXPECT_EQ(json("r.json")["benchmark"], "HPL-MxP");
    EXPECT_GT(json("r.json")["runs"][0]["iterations"], 0);
    EXPECT_EQ(shell("inlay-hpl HPL-MxP.dat"), 1);
    EXPECT_THAT(err, HasSubstr("needs --mxp"));
}

TEST_F(Program, MxpNamesItsMatrix) {
    ASSERT_EQ(shell("inlay-hpl --mxp -N 300 --nb 40 --json r.json"), 0);
    EXPECT_THAT(out, HasSubstr("The matrix is `scaled`"));
    const nlohmann::json run = json("r.json")["runs"][0];
    EXPECT_EQ(run["matrix"], "scaled");
    // A row's other entries sum to about N / 4.
    EXPECT_NEAR(run["norms"]["a_inf"].get<double>(), 82 + std::sqrt(300), 3);
    ASSERT_EQ(shell("inlay-hpl --mxp --mxp-matrix dominant -N 300 --nb 40"), 0);
    EXPECT_THAT(out, HasSubstr("The matrix is `dominant`"));
    EXPECT_EQ(shell("inlay-hpl --mxp-matrix scaled"), 1);
    EXPECT_THAT(err, HasSubstr("requires --mxp"));
}

TEST_F(Program, AnEmulatedRunIsNotMistakenForHpl) {
    ASSERT_EQ(shell("inlay-hpl --math emulated --gpus 0 -N 200 --json r.json"), 0);
    EXPECT_THAT(out, HasSubstr("NOT HPL results"));
    EXPECT_THAT(out, ContainsRegex("\nEMULATED {9}200 "));
    EXPECT_THAT(err, HasSubstr("products are native"));
    EXPECT_EQ(signs_of_hpl(out), 0);
    EXPECT_EQ(json("r.json")["benchmark"], "EMULATED");
    EXPECT_EQ(json("r.json")["runs"][0]["emulated_share"], 0);
}

TEST_F(Program, ASweepChecksEachShapeAndChartsIt) {
    ASSERT_EQ(shell("inlay bench getrf --sweep -N 40 --repeat 1 --json b.json --chart c.svg"), 0);
    EXPECT_EQ(occurrences(out, "passed"), 3);
    for (const char* shape : {"40 x 40", "320 x 5", "5 x 320"}) {
        EXPECT_THAT(out, HasSubstr(shape));
        EXPECT_THAT(here.read("c.svg"), HasSubstr(shape));
    }
}

TEST_F(Program, ASweepOfSeveralRoutinesHasHardEntriesForQr) {
    ASSERT_EQ(shell("inlay bench all --only geqrf,potrf --sweep -N 40 --type s,z --repeat 1"), 0);
    EXPECT_EQ(occurrences(out, "passed"), 2 * (7 + 1));
    for (const char* row : {"spotrf 40 x 40", "zgeqrf 40 x 40, low rank", "40, indicators"})
        EXPECT_THAT(out, HasSubstr(row));
}

TEST_F(Program, WithNoFileItChoosesAndSaysSo) {
    ASSERT_EQ(shell("inlay-hpl --dry-run"), 0);
    EXPECT_THAT(err, ContainsRegex("no HPL.dat here; chose N = [0-9]+, NB = [0-9]+"));
}

TEST_F(Program, ADryRunNeedsNoRanksAndWritesNothing) {
    here.write("HPL.dat",
               hpl_dat({{4, "0"}, {6, "3000000"}, {11, "35"}, {12, "32"}, {24, "2"}, {25, "0 1"}}));
    ASSERT_EQ(shell("inlay-hpl --dry-run --mxp"), 0);
    EXPECT_THAT(out, HasSubstr("32.74 TiB for the matrix"));
    ASSERT_EQ(shell("inlay-hpl --dry-run --trace t.json --dag g.json"), 0);
    EXPECT_THAT(out, HasSubstr("\nRuns: 2\n"));
    EXPECT_THAT(out, HasSubstr("65.48 TiB for the matrix"));
    EXPECT_EQ(shell("test ! -e HPL.out -a ! -e t.json -a ! -e g.json"), 0);
}

TEST_F(Program, AFailedCheckGivesAFailingStatus) {
    here.write("HPL.dat", hpl_dat({{13, "1e-9"}}));
    EXPECT_EQ(shell("inlay-hpl"), 1);
    EXPECT_THAT(out, HasSubstr("1 tests completed and failed"));
    here.write("HPL.dat", hpl_dat({{13, "-16"}}));
    EXPECT_EQ(shell("inlay-hpl"), 0);
    EXPECT_THAT(out, HasSubstr("1 tests completed without checking,"));
}

TEST_F(Program, ASizeThatCannotFitIsSkipped) {
    here.write("HPL.dat", hpl_dat({{5, "3"}, {6, "2000000 100 9000000000000"}}));
    EXPECT_EQ(shell("inlay-hpl"), 1);
    EXPECT_THAT(err, ContainsRegex("N = 2000000 is skipped: it needs .*[0-9]{14} bytes.* is free"));
    EXPECT_EQ(occurrences(out, "PASSED"), 1);
    EXPECT_THAT(out, HasSubstr("2 tests skipped"));
}

TEST_F(Program, BadInputGivesOneMessageAndLeavesTheOutputFile) {
    here.write("HPL.dat", hpl_dat({{4, "8"}}));
    here.write("bad.dat", hpl_dat({{4, "8"}, {8, "x"}}));
    here.write("HPL.out", "earlier");
    for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
             {"missing.dat", "cannot read missing.dat"},
             {"bad.dat", "bad.dat, line 8"},
             {"--nb 0", "--nb"},
             {"--frobnicate", "--frobnicate"},
             {"-P 2", "needs 2 ranks"},
             {"--gpus 99", "99 GPUs"},
             {"--sched best", "dmdas"},
             {"--duration soon", "--duration"},
             {"--gpu-memory lots", "--gpu-memory"},
             {"--balance 1,2", "2 weights"},
             {"--json no/such.json", "cannot write"},
             {"--json HPL.dat", "overwrite"}}) {
        EXPECT_EQ(shell("inlay-hpl " + arguments), 1);
        EXPECT_EQ(occurrences(err, "error: "), 1) << err;
        EXPECT_THAT(err, HasSubstr(cause));
        EXPECT_EQ(here.read("HPL.out"), "earlier") << arguments;
    }
}

TEST_F(Program, NoOutputOverwritesAnother) {
    for (const char* command : {"inlay-hpl", "inlay bench gemm", "inlay compare"}) {
        EXPECT_EQ(shell(command + std::string(" -N 8 --json r.json --trace ./r.json")), 1);
        EXPECT_THAT(err, HasSubstr("would overwrite r.json")) << command;
    }
}

TEST_F(Program, RunsOnTheCoresWhereThereIsNoGpu) {
    ASSERT_EQ(shell("CUDA_VISIBLE_DEVICES= inlay-hpl -N 200"), 0);
    EXPECT_THAT(out, HasSubstr("no GPU"));
    EXPECT_THAT(out, HasSubstr("PASSED"));
}

TEST_F(Program, EverySchedulerOnOfferSolves) {
    for (const std::string& name : Engine::schedulers()) {
        EXPECT_EQ(shell("inlay-hpl -N 300 --nb 32 --sched " + name), 0) << name << err;
        EXPECT_THAT(out, HasSubstr("Scheduler: " + name + "\n"));
    }
}

TEST_F(Program, SigtermEndsABurnInAndKeepsTheResults) {
    EXPECT_EQ(shell("inlay-hpl -N 200 --duration 1h --json r.json > log &\n"
                    "until [ $(grep -c PASSED log) -ge 2 ]; do sleep 0.1; done; kill $!; wait $!"),
              128 + SIGTERM);
    EXPECT_EQ(json("r.json")["status"], "interrupted");
    EXPECT_EQ(json("r.json")["runs"].size(), std::size_t(occurrences(here.read("log"), "PASSED")));
    EXPECT_TRUE(was_cut_short(here.read("log")));
}

TEST_F(Program, AFullStdoutGivesAFailingStatus) {
    for (const char* command :
         {"inlay-hpl -N 50", "inlay-hpl -N 50 --dry-run", "inlay info", "inlay --help"}) {
        EXPECT_EQ(shell(command + std::string(" > /dev/full")), 1) << command;
        EXPECT_EQ(occurrences(err, "error: "), 1) << err;
    }
}

TEST_F(Program, BlassThreadCountGetsANoteAndChangesNothing) {
    ASSERT_EQ(shell("inlay-hpl -N 50 --gpus 0 --json all.json && "
                    "OMP_NUM_THREADS=1 inlay-hpl -N 50 --gpus 0 --json one.json"),
              0);
    const int workers = json("all.json")["ranks"][0]["cpu_workers"];
    EXPECT_EQ(json("one.json")["ranks"][0]["cpu_workers"], workers);
    EXPECT_EQ(occurrences(err, "OMP_NUM_THREADS=1 has no effect"), workers > 1 ? 1 : 0);
}

TEST_F(Program, CallsDoNotSearchTheDiskForAGpuDriver) {
    const auto searches = [&](int rounds) {
        EXPECT_EQ(shell("LD_DEBUG=libs inlay bench gemm -N 16 --no-peers --repeat " +
                        std::to_string(rounds)),
                  0);
        return occurrences(err, "find library=libcuda.so");
    };
    EXPECT_EQ(searches(5), searches(1));
}

TEST_F(Program, EveryListedRoutineIsTimedAndCompared) {
    for (const char* name : routines::names) {
        const std::string run = std::string(name) + " -N 70 --repeat 1";
        EXPECT_EQ(shell("inlay bench " + run + " --type s,z"), 0) << name;
        EXPECT_EQ(occurrences(out, "passed"), 2) << name;
    }
    EXPECT_EQ(shell("inlay compare syrk -N 300 --sched inlay,lws --repeat 1"), 0);
    EXPECT_EQ(occurrences(out, "passed"), 2);
}

TEST_F(Program, GetrfSwapsTheRowsOfLAndHplSolves) {
    for (const std::string name : {"getrf", "hpl"}) {
        const std::string run = name + " -N 96 --nb 32 --gpus 0 --repeat 1 --sched inlay";
        ASSERT_EQ(shell("inlay bench " + run + " --json b.json --dag b.dot"), 0);
        ASSERT_EQ(shell("inlay compare " + run + " --json c.json --dag c.dot"), 0);
        for (const nlohmann::json& result : {json("b.json")["rows"][0], json("c.json")}) {
            EXPECT_EQ(result.at("routine"), name);
            EXPECT_EQ(result.at("keeps_l"), name == "getrf");
        }
        for (const char* tasks : {"b.dot", "c.dot"}) {
            EXPECT_EQ(occurrences(here.read(tasks), "swap_rows") > 0, name == "getrf") << tasks;
            EXPECT_EQ(occurrences(here.read(tasks), "trsm") > 0, name == "hpl") << tasks;
        }
    }
    EXPECT_EQ(shell("inlay bench hpl -N 96 --type s"), 1);
}

TEST_F(Program, BenchGivesTheRatioToItsPeers) {
    ASSERT_EQ(shell("inlay bench hpl -N 300 --nb 32,64 --repeat 2 --json b.json"), 0);
    const auto rows = json("b.json")["rows"];
    ASSERT_EQ(rows.size(), 2U);
    EXPECT_EQ(rows[1]["passed"], true);
    const auto& peer = rows[1]["peers"].at(0);
    EXPECT_DOUBLE_EQ(peer["ratio"].get<double>(),
                     rows[1]["gflops"].get<double>() / peer["gflops"].get<double>());
    EXPECT_THAT(out, HasSubstr(peer["name"].get<std::string>()));
}

TEST_F(Program, ADryRunPredictsWithTheLinkThatItIsGiven) {
    const auto seconds_with = [&](const std::string& link) {
        EXPECT_EQ(
            shell("inlay-hpl --dry-run -N 40000 --nb 192 -P 4 -Q 4 --gpus 0 --json p.json " + link),
            0);
        return json("p.json")["planned"][0]["predicted_seconds"].get<double>();
    };
    const double fast = seconds_with("--link 200Gb --latency 1us");
    EXPECT_THAT(out, HasSubstr("a link of 25 GB/s and a latency of 1 us"));
    EXPECT_GT(seconds_with("--link 1M"), 2 * fast);
    EXPECT_EQ(shell("inlay-hpl -N 10 --link 25G"), 1);
    EXPECT_THAT(err, HasSubstr("--link requires --dry-run"));
}

}  // namespace
}  // namespace inlay::test
