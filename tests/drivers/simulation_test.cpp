// The simulator, as a user runs it.

#include "interfaces/routines/list.hpp"
#include "tests/support/shell.hpp"

namespace inlay::test {
namespace {

using testing::HasSubstr;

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
    for (const std::string& options : {std::string("hpl"), std::string("gemm --sched dmdas"),
                                       std::string("trsm --sched " EXAMPLE_POLICY)}) {
        const auto first = simulate(options + " -N 8192 --gpus 2");
        EXPECT_EQ(simulate(options + " -N 8192 --gpus 2"), first);
    }
    EXPECT_EQ(shell("inlay simulate -N 4096 --sched-opt mistake=strand --sched " FAULTY_POLICY), 1);
    EXPECT_THAT(err, HasSubstr("stranded"));
}

TEST_F(Simulation, RunsEveryListedRoutine) {
    for (const std::string name : routines::names) {
        // An estimate is bound by memory, and LDL of this order by its chain of columns.
        const double least = name.ends_with("con")                ? 10
                             : name == "sytrf" || name == "hetrf" ? 400
                                                                  : 1000;
        EXPECT_GT(simulate(name + " -N 4096 --gpus 1")["gflops"], least) << name;
    }
}

TEST_F(Simulation, TheEigensolverRunsAllItsStagesAndDeflatesNothing) {
    simulate("heev -N 1024 --nb 256 --gpus 1 --dag g.dot");
    for (const char* kind : {"multiply_strip", "chase_bulges", "secular_roots", "apply_bundles"})
        EXPECT_THAT(here.read("g.dot"), HasSubstr(kind));
}

TEST_F(Simulation, GetrfSwapsTheRowsOfLAndHplSolves) {
    for (const std::string name : {"getrf", "hpl"}) {
        const auto result = simulate(name + " -N 4096 --nb 1024 --dag g.dot");
        EXPECT_EQ(result.at("routine"), name);
        EXPECT_EQ(result.at("keeps_l"), name == "getrf");
        EXPECT_EQ(occurrences(here.read("g.dot"), "swap_rows") > 0, name == "getrf");
        EXPECT_EQ(occurrences(here.read("g.dot"), "trsm") > 0, name == "hpl");
    }
    EXPECT_EQ(simulate("-N 4096"), simulate("hpl -N 4096"));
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

TEST_F(Simulation, DependsOnItsSeedAndNotOnItsSurroundings) {
    const std::string run = "potrf -N 24576 --nb 1024 --gpus 8 --sched dmdas";
    const auto plain = simulate(run);
    const std::string far(200, 'x');
    ASSERT_EQ(shell("mkdir " + far + " && TMPDIR=" + far + " INLAY_HOME=" + far +
                    " STARPU_SCHED_BETA=9 inlay simulate --json " + far + "/s.json " + run),
              0);
    EXPECT_EQ(json(far + "/s.json"), plain);
    const std::string noisy = "-N 8192 --noise 0.1 --seed ";
    const auto first = simulate(noisy + "1");
    EXPECT_EQ(simulate(noisy + "1"), first);
    EXPECT_NE(simulate(noisy + "2")["seconds"], first["seconds"]);
}

TEST_F(Simulation, DmdasUsesEveryGpu) {
    const auto flops = simulate("-N 65536 --gpus 4 --sched dmdas")["flops"];
    const double all = 2.0 / 3 * std::pow(65536.0, 3);
    for (int gpu = 0; gpu < 4; ++gpu) EXPECT_GT(flops["GPU " + std::to_string(gpu)], 0.2 * all);
}

TEST_F(Simulation, NoPolicyBeatsTheBoundsAndDartsMovesLeast) {
    ASSERT_EQ(shell("inlay compare gemm --simulate -N 16384 --nb 1024 --cpus 0 --gpu-memory 3G "
                    "--eviction demand --sched darts,dmdas,eager,heft,heteroprio --json c.json"),
              0);
    const auto entrants = json("c.json")["entrants"];
    for (const auto& entrant : entrants) {
        for (const char* bound : {"area_seconds", "critical_path_seconds", "traffic_seconds"})
            EXPECT_THAT(double(entrant[bound]),
                        testing::AllOf(testing::Gt(0), testing::Le(double(entrant["seconds"]))));
        EXPECT_GE(entrant["moved"]["host to GPU 0"], entrant["least_bytes"]);
        EXPECT_GT(entrant["evictions"]["GPU 0"], 0);
    }
    for (const int other : {1, 2})
        EXPECT_LT(entrants[0]["bytes_moved"], entrants[other]["bytes_moved"]);
}

TEST_F(Simulation, APolicyChoosesItsVictims) {
    // Eight tiles are read in turn, three times over, and seven fit. Plain LRU always misses.
    nlohmann::json graph{{"format", 1}};
    for (int tile = 0; tile < 8; ++tile) graph["data"].push_back({{"bytes", 1 << 27}});
    for (int task = 0; task < 24; ++task)
        graph["tasks"].push_back({{"kind", "scan"}, {"flops", 1e9}, {"read", {task % 8}}});
    graph["tasks"].push_back({{"kind", "keep"}, {"read", {0, 1, 2, 3}}});
    graph["tasks"].push_back({{"kind", "keep"}, {"read", {4, 5, 6, 7}}});
    here.write("g.json", "\xEF\xBB\xBF" + graph.dump() + "\r\n");
    const std::string run = "--graph g.json --cpus 0 --gpu-memory 900M --window 1 --sched ";
    const auto probed = simulate(run + PROBING_POLICY " --trace t.json");
    EXPECT_LT(probed["bytes_moved"], 0.6 * double(simulate(run + "eager")["bytes_moved"]));
    EXPECT_EQ(occurrences(here.read("t.json"), "\"victim\""), probed["evictions"]["GPU 0"]);
    EXPECT_EQ(shell("inlay simulate " + run + PROBING_POLICY " --sched-opt bad_victim=yes"), 1);
    EXPECT_THAT(err, HasSubstr("a victim that is not among the candidates"));
}

TEST_F(Simulation, ReplaysAGraphThatARealRunRecordedOnThatHost) {
    ASSERT_EQ(
        shell("export INLAY_HOME=home; inlay-hpl -N 960 --nb 96 --gpus 0 --cpus 1 --dag g.json"
              " && inlay info --gpus 0 --cpus 2 --machine m.json"),
        0);
    const auto replayed = simulate("--graph g.json --machine m.json --dag again.json");
    EXPECT_EQ(replayed["cpus"], 2);
    EXPECT_EQ(replayed["gpus"], 0);
    EXPECT_GT(replayed["flops"]["core 1"], 0);
    EXPECT_EQ(json("again.json")["tasks"], json("g.json")["tasks"]);
}

TEST_F(Simulation, AMachineHasUnlikeGpusAndSharedLinks) {
    here.write("m.json", R"({"format": 1, "cores": {"count": 0}, "gpus": [{}, {"speed": 0.25}]})");
    const auto unlike = simulate("gemm -N 16384 --nb 2048 --mb 2048 --machine m.json --sched heft");
    EXPECT_GT(unlike["flops"]["GPU 0"], 2 * double(unlike["flops"]["GPU 1"]));
    EXPECT_LE(unlike["area_seconds"], unlike["seconds"]);
    EXPECT_LT(simulate("gemm -N 16384 --machine m.json")["seconds"],
              1.2 * double(unlike["seconds"]));

    here.write("m.json", R"({"format": 1, "cores": {"count": 0}, "gpus": [{}, {}],
                             "links": [{"name": "switch", "rate": 1e9, "gpus": [0, 1]}]})");
    here.write("g.json", R"({"format": 1, "data": [{"bytes": 1e9, "tile": [0, 0]},
                                                   {"bytes": 1e9, "tile": [0, 1]}],
        "tasks": [{"kind": "a", "readwrite": [0]}, {"kind": "a", "readwrite": [1]}]})");
    const auto shared = simulate("--graph g.json --machine m.json");
    EXPECT_NEAR(shared["seconds"], 2, 0.01);
    EXPECT_EQ(shared["moved"], (nlohmann::json{{"host to GPU 0", 1e9}, {"host to GPU 1", 1e9}}));
    EXPECT_EQ(shared["moved_on_shared_links"]["switch"], 2e9);
}

TEST_F(Simulation, ABadFileIsNamedWithItsFault) {
    for (const auto& [option, text, message] :
         {std::tuple{"--machine", R"({"format": 1, "gpus": [{"sped": 2}]})", "the key 'sped'"},
          {"--machine", R"({"format": 1, "cores": {"count": 1.5}})", "'count' must be a whole"},
          {"--machine", R"({"format": 1, "links": [{"name": "a", "rate": 1e9, "gpus": [0]}]})",
           "has no GPU 0"},
          {"--machine", R"({"format": 2})", "\"format\": 1"},
          {"--graph", R"({"format": 1, "data": [], "tasks": [{"kind": "a", "read": [0]}]})",
           "tasks[0]: there is no data 0"},
          {"--graph", R"({"format": 1, "data")", "parse error"}}) {
        here.write("f.json", text);
        EXPECT_EQ(shell(std::string("inlay simulate ") + option + " f.json"), 1) << text;
        EXPECT_THAT(err, testing::AllOf(HasSubstr("f.json"), HasSubstr(message)));
    }
}

TEST_F(Simulation, ASweepKeepsThePointsThatFit) {
    EXPECT_EQ(shell("inlay compare potrf --simulate -N 4096 --nb 1024 --cpus 0 --sched inlay "
                    "--gpu-memory 2M,1G --json c.json"),
              1);
    EXPECT_THAT(err, HasSubstr("left out: inlay, N = 4096, NB = 1024, 2.00 MiB"));
    EXPECT_EQ(json("c.json")["entrants"].size(), 1U);
}

TEST_F(Simulation, CompareSweepsAndDrawsIntervals) {
    ASSERT_EQ(
        shell("cp " EXAMPLE_POLICY " '=a\".so' && inlay compare potrf --simulate -N 4096,8192 "
              "--gpus 2 --sched 'inlay,=a\".so' --sweep transfer_weight=0,4 --noise 0.1 "
              "--repeat 2 --json c.json --csv c.csv --chart c.svg"),
        0);
    const auto entrants = json("c.json")["entrants"];
    ASSERT_EQ(entrants.size(), 6U);
    EXPECT_EQ(entrants[5]["n"], 8192);
    EXPECT_GT(entrants[5]["spread"], 0);
    EXPECT_THAT(here.read("c.csv"), HasSubstr("\n\"'=a\"\".so\",\"transfer_weight=4\",8192,"));
    EXPECT_EQ(occurrences(here.read("c.svg"), "<polyline"), 6 + 3);  // intervals, and lines
}

}  // namespace
}  // namespace inlay::test
