// The scheduler lab's programs, as a user runs them.

#include "interfaces/routines/list.hpp"
#include "runtime/trace/svg.hpp"
#include "tests/support/shell.hpp"

namespace inlay::test {
namespace {

using testing::HasSubstr;
using ProgramLab = InShell;

const std::string faulty = " --sched " FAULTY_POLICY;
const std::string example = " --sched " EXAMPLE_POLICY;

TEST_F(ProgramLab, APolicysMistakeIsAnErrorAndNoHang) {
    const std::string hpl = "inlay-hpl -N 600 --nb 32 --gpus 0" + faulty;
    EXPECT_EQ(shell(hpl), 0);
    for (const auto& [option, message] :
         {std::pair{"mistake=strand", "stranded a generate_hpl task"},
          {"mistake=repeat", "already taken"},
          {"mistake=throw", "threw: as planned"},
          {"mistook=1", "no option 'mistook'; it has mistake"},
          {"mistake", "not key=value"}}) {
        EXPECT_EQ(shell(hpl + " --sched-opt " + option), 1) << option;
        EXPECT_THAT(err, HasSubstr(message));
    }
    EXPECT_EQ(shell("inlay-hpl -N 9 --sched-opt transfer_weight=abc" + example), 1);
    EXPECT_THAT(err, HasSubstr("could not start with the option transfer_weight=abc"));
    EXPECT_EQ(shell("echo text > p.so; inlay-hpl -N 9 --sched p.so"), 1);
    EXPECT_THAT(err, HasSubstr("cannot load the scheduler"));
}

TEST_F(ProgramLab, TracesHoldTheTimedRun) {
    const std::string hpl = "inlay-hpl -N 96 --nb 32 --gpus 0 --cpus 2";
    ASSERT_EQ(shell(hpl + " --trace t.json --dag g.dot && " + hpl + " --trace t.svg"), 0);
    std::map<std::string, int> counts;
    const auto trace = json("t.json");
    for (const auto& event : trace["traceEvents"]) ++counts[event["name"]];
    EXPECT_EQ(trace["format"], 1);
    EXPECT_EQ(counts["factor_panel"], 3);
    EXPECT_EQ(counts["thread_name"], 2);
    EXPECT_EQ(counts["generate_hpl"], 0);
    EXPECT_EQ(occurrences(here.read("g.dot"), "label=\"factor_panel"), 3);
    EXPECT_GT(occurrences(here.read("g.dot"), " -> "), 20);
    EXPECT_THAT(here.read("t.svg"), HasSubstr(">core 1</text>"));
    EXPECT_EQ(shell(hpl + " --trace t.png"), 1);
    EXPECT_THAT(err, HasSubstr("must end in .json or .svg"));
}

TEST_F(ProgramLab, ACodeletHasOneColourInEveryChart) {
    const auto colour_of_gemm = [&](const std::string& command) {
        EXPECT_EQ(
            shell(command +
                  " --gpus 0 --dag g.dot && grep -o 'gemm.*' g.dot | grep -o '#......' | sort -u"),
            0);
        return out.substr(out.rfind('#'));
    };
    EXPECT_EQ(colour_of_gemm("inlay-hpl -N 64 --nb 32"),
              colour_of_gemm("inlay bench gemm -N 64 --no-peers --repeat 1"));
}

TEST(Svg, KeepsUtf8AndReplacesWhatIsNot) {
    Svg svg(1, 1);
    svg.text(0, 0, "caf\xC3\xA9 \xE9 \xEF\xBF\xBF");
    EXPECT_THAT(svg.finished(), HasSubstr(">caf\xC3\xA9 \xEF\xBF\xBD \xEF\xBF\xBD<"));
}

TEST_F(ProgramLab, CompareRacesPoliciesAndKeepsTheirNamesAsText) {
    ASSERT_EQ(
        shell("cp " EXAMPLE_POLICY
              " 'a<b>&.so' && inlay compare -N 400 --nb 32,64 --repeat 2 --sched "
              "'inlay,dmdas,a<b>&.so' --sched-opt transfer_weight=2 --json c.json --chart c.svg"),
        0);
    const auto entrants = json("c.json")["entrants"];
    ASSERT_EQ(entrants.size(), 6U);
    EXPECT_EQ(entrants[5]["policy"], "a<b>&.so");
    EXPECT_EQ(entrants[5]["runs"].size(), 2U);
    EXPECT_GT(entrants[5]["critical_path_seconds"], 0);
    EXPECT_THAT(here.read("c.svg"), HasSubstr("a&#60;b&#62;&#38;.so"));
    EXPECT_EQ(shell("inlay compare trsm -N 300 --repeat 1" + example), 0);
}

TEST_F(ProgramLab, EveryBenchmarkPassesItsOwnCheck) {
    for (const std::string routine : {"gemm --type s,z,h", "trsm --type c", "getrf --type d",
                                      "getrs --rhs 1,3", "batched --type b"}) {
        ASSERT_EQ(shell("inlay bench " + routine + " -N 70 --repeat 1 --json b.json"), 0)
            << routine;
        EXPECT_EQ(json("b.json")["rows"][0]["passed"], true);
    }
    ASSERT_EQ(shell("inlay bench transfer --size 1M --json t.json && inlay info"), 0);
    EXPECT_GE(json("t.json")["transfers"].size(), 2U);
    EXPECT_THAT(out, HasSubstr("hwloc:"));
}

using Calibration = InShell;

TEST_F(Calibration, ModelsAreKeptListedAndUsedToPredict) {
    ASSERT_EQ(shell("export INLAY_HOME=home; inlay calibrate --cpus 1 && inlay models --json "
                    "m.json && inlay-hpl -N 9000 --dry-run"),
              0);
    const auto device = json("m.json")["devices"][0];
    EXPECT_GE(device["codelets"].size(), 25U);
    EXPECT_EQ(json(device["file"])["format"], 1);
    EXPECT_THAT(out, HasSubstr("Predicted time: "));
}

TEST_F(Calibration, ReplacesACoresEarlierSamples) {
    const auto panel_samples_after = [&](const std::string& command) {
        EXPECT_EQ(shell("export INLAY_HOME=home; " + command), 0) << err;
        EXPECT_EQ(shell("INLAY_HOME=home inlay models --json m.json"), 0) << err;
        const std::string file = json("m.json")["devices"][0]["file"];
        return double(json(file)["codelets"]["factor_panel/64"]["samples"]);
    };
    EXPECT_GT(panel_samples_after("inlay-hpl -N 1920 --nb 48 --gpus 0 --repeat 5"), 48);
    EXPECT_LE(panel_samples_after("inlay calibrate --cpus 1 --gpus 0"), 48);
}

TEST_F(Calibration, NoRunBeatsItsLowerBoundOnASlowerProcessorsModel) {
    const std::string compare =
        "INLAY_HOME=home inlay compare -N 600 --gpus 0 --sched inlay --repeat 1 --json c.json";
    ASSERT_EQ(shell(compare + " && INLAY_HOME=home inlay models --json m.json"), 0);
    const std::string file = json("m.json")["devices"][0]["file"];
    auto slower = json(file);
    slower["rates"]["fp64"] = 1e8;
    here.write(file, slower.dump());

    ASSERT_EQ(shell(compare), 0);
    const auto entrant = json("c.json")["entrants"][0];
    EXPECT_LE(entrant["area_seconds"], entrant["seconds"]);
    EXPECT_LE(entrant["critical_path_seconds"], entrant["seconds"]);
}

/// Its rates are those of the models, so these are not timed tests.
class Simulation : public InShell {
protected:
    void SetUp() override {
        if (shell("inlay simulate --help") != 0) GTEST_SKIP() << "the simulator is not built";
    }
    nlohmann::json simulate(const std::string& options) {
        EXPECT_EQ(shell("inlay simulate --json s.json " + options), 0) << options << err;
        return json("s.json");
    }
};

TEST_F(Simulation, IsRepeatableWithEveryKindOfPolicy) {
    for (const std::string& options :
         {std::string("getrf"), std::string("gemm --sched dmdas"), "trsm" + example}) {
        const auto first = simulate(options + " -N 8192 --gpus 2");
        EXPECT_EQ(simulate(options + " -N 8192 --gpus 2"), first);
    }
    EXPECT_EQ(shell("inlay simulate -N 4096 --sched-opt mistake=strand" + faulty), 1);
    EXPECT_THAT(err, HasSubstr("stranded"));
}

TEST_F(Simulation, RunsEveryListedRoutine) {
    for (const char* name : routines::names)
        EXPECT_GT(simulate(name + std::string(" -N 4096 --gpus 1"))["gflops"], 1000) << name;
}

TEST_F(Simulation, TightMemoryGivesAResultOrOneLine) {
    const int status =
        shell("inlay simulate -N 49152 --nb 2048 --gpus 4 --cpus 2 --gpu-memory 3G --sched prio");
    EXPECT_EQ(occurrences(err, "\n"), status == 0 ? 0 : 1);
    EXPECT_THAT(status == 0 ? out : err, HasSubstr(status == 0 ? "Gflop/s" : "--gpu-memory"));
}

TEST_F(Simulation, ATraceShowsEachPanelReachTheOtherGpu) {
    simulate("-N 4096 --nb 1024 --gpus 2 --cpus 0 --trace t.json");
    const auto trace = json("t.json");
    std::set<double> sizes;
    for (const auto& event : trace["traceEvents"]) {
        if (event["name"] == "transfer") sizes.insert(double(event["args"]["bytes"]));
    }
    for (const double rows : {4096, 3072, 2048}) {
        const double panel = rows * 1024 * sizeof(double);
        EXPECT_THAT(sizes, testing::Contains(testing::DoubleNear(panel, 0.01 * panel)));  // padded
    }
}

TEST_F(Simulation, CoresWithAFifthOfTheFlopsSpeedUpTheGpu) {
    const std::string run = "-N 65536 --nb 768 --gpu-speed 0.04 --cpus ";
    EXPECT_GT(simulate(run + "16")["gflops"], 1.15 * double(simulate(run + "0")["gflops"]));
}

// The idle share depends on how a core's GEMM compares with its panel, so the core is a fixed one.
TEST_F(Simulation, ManyCoresShareThePanels) {
    const auto idle =
        simulate("-N 16000 --nb 192 --cpus 36 --gpus 0 --core-model " FIXED_CORE)["idle"];
    double sum = 0;
    for (const double share : idle) sum += share;
    EXPECT_LT(sum / 36, 0.15);
}

TEST_F(Simulation, AMatrixBeyondTheGpuKeepsMostOfItsSpeed) {
    const std::string run = "-N 65536 --nb 1024 --cpus 0";
    EXPECT_GT(simulate(run + " --gpu-memory 12G")["gflops"], 0.7 * double(simulate(run)["gflops"]));
}

TEST_F(Simulation, EightGpusShareTheWork) {
    const auto eight = simulate("-N 270000 --gpus 8 --cpus 0 --nb 2048 --peer-bus 300e9");
    for (int gpu = 0; gpu < 8; ++gpu) EXPECT_LT(eight["idle"]["GPU " + std::to_string(gpu)], 0.5);
    EXPECT_GT(eight["gflops"], 5 * double(simulate("-N 98304 --cpus 0")["gflops"]));
}

}  // namespace
}  // namespace inlay::test
