// The simulator, as a user runs it.

#include "inlay/version.h"
#include "interfaces/routines/list.hpp"
#include "perfmodels/store.hpp"
#include "tests/support/shell.hpp"

namespace inlay::test {
namespace {

using testing::HasSubstr;

/// Its rates are those of the models, so these are not timed tests.
class Simulation : public InShell {
protected:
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
        // HPL has one, in the last rows of b.
        EXPECT_EQ(occurrences(here.read("g.dot"), "swap_rows") > 1, name == "getrf");
        EXPECT_EQ(occurrences(here.read("g.dot"), "trsm") > 0, name == "hpl");
    }
    EXPECT_EQ(simulate("-N 4096"), simulate("hpl -N 4096"));
}

// Three tiles fit, which is what one task needs.
TEST_F(Simulation, WhateverFitsFinishes) {
    for (const char* policy : {"inlay", "owner", "heft", "darts", "prio", "lws", "dmdas"}) {
        for (const char* eviction : {"planned", "demand"}) {
            const auto result =
                simulate(fmt::format("gemm -N 3072 --nb 512 --mb 512 --gpus 2 --cpus 0 "
                                     "--gpu-memory 6M --sched {} --eviction {}",
                                     policy, eviction));
            EXPECT_EQ(double(result["flops"]["GPU 0"]) + double(result["flops"]["GPU 1"]),
                      2 * std::pow(3072.0, 3));
        }
    }
}

TEST_F(Simulation, APanelThatIsLargerThanTheGpuIsLeftToTheCores) {
    EXPECT_GT(simulate("hpl -N 1024 --nb 256 --gpu-memory 1M")["gflops"], 0);
}

TEST_F(Simulation, ARaceOfAGraphWithNoFlopsShowsItsSeconds) {
    here.write("g.stg", "1\n0 0 0\n1 4.5 1 0\n2 0 1 1\n");
    EXPECT_EQ(shell("inlay compare --simulate --graph g.stg --sched inlay,heft --chart c.svg"), 0);
    EXPECT_THAT(out, testing::ContainsRegex("seconds.*heft +[^ ]+ +4.5 +0.0%"));
    EXPECT_THAT(here.read("c.svg"), HasSubstr("800.0"));
}

TEST_F(Simulation, EvictionsArePlannedOnlyForAPolicyThatFollowsThePlan) {
    for (const std::string policy : {"inlay", "owner", "dmdas"})
        EXPECT_EQ(simulate("-N 2048 --sched " + policy)["eviction"],
                  policy == "dmdas" ? "demand" : "planned");
}

TEST_F(Simulation, APolicyThatHasNoRewriteIsRefusedByName) {
    EXPECT_EQ(shell("inlay simulate --sched modular-heft-prio"), 1);
    EXPECT_THAT(err, HasSubstr("modular-heft-prio cannot be simulated"));
}

TEST_F(Simulation, AResultHasWhatIsNeededToRepeatIt) {
    auto first = simulate(
        "potrf -N 8192 --machine nvlink --gpus 3 --sched dmdas --sched-opt beta=4 --noise 0.1 "
        "--seed 7");
    EXPECT_EQ(first["rewrite"], true);
    EXPECT_EQ(first["machine_name"], "nvlink");
    EXPECT_EQ(first["version"], INLAY_VERSION);
    here.write("m.json", first["machine"].dump());
    first["machine_name"] = "m.json";
    EXPECT_EQ(
        simulate(fmt::format("{} -N {} --machine m.json --sched {} --sched-opt {} --noise {} "
                             "--seed {} --eviction {}",
                             first["routine"].dump(), first["n"].dump(), first["scheduler"].dump(),
                             first["scheduler_options"][0].dump(), first["noise"].dump(),
                             first["seed"].dump(), first["eviction"].dump())),
        first);
}

TEST_F(Simulation, CopiesShareOnlyTheLinksThatTheyHaveInCommon) {
    const auto seconds = [&](const std::string& options, const std::vector<int>& read_by_each_gpu) {
        nlohmann::json graph{{"format", 1}};
        for (int gpu = 0; gpu < 4; ++gpu) {
            graph["data"].push_back({{"bytes", 1e9}, {"tile", {0, gpu}}, {"gpu", gpu}});
            graph["data"].push_back({{"bytes", 2e8}, {"tile", {1, gpu}}});
            graph["tasks"].push_back(
                {{"kind", "a"}, {"read", {2 * read_by_each_gpu[gpu]}}, {"write", {2 * gpu + 1}}});
        }
        here.write("g.json", graph.dump());
        return double(simulate("--graph g.json --gpus 4 --sched owner --peer-bus 1GB/s " +
                               options)["seconds"]);
    };
    EXPECT_NEAR(seconds("", {1, 2, 3, 0}), 1, 0.01);
    EXPECT_NEAR(seconds("", {0, 0, 0, 0}), 1, 0.01);
    EXPECT_NEAR(seconds("--machine nvlink", {1, 2, 3, 0}), 1, 0.01);
    EXPECT_NEAR(seconds("--machine nvlink", {0, 0, 0, 0}), 3, 0.01);
}

TEST_F(Simulation, TheCriticalPathAddsUp) {
    const auto result = simulate("potrf -N 16384 --gpus 4 --sched dmdas");
    double seconds = result["critical_path"]["running_seconds"];
    for (const double waiting : result["critical_path"]["waiting_seconds"]) seconds += waiting;
    EXPECT_NEAR(seconds, result["seconds"], 1e-9);
}

TEST_F(Simulation, AClusterRunsTheDistributedAlgorithms) {
    for (const char* name : routines::names)
        EXPECT_GT(simulate(name + std::string(" -N 512 --nb 128 --ranks 4 -P 2"))["bytes_sent"], 0)
            << name;
    const std::string run = "hpl -N 4000 --nb 192 --gpus 0 --cpus 1 ";
    const auto fast = simulate(run + "--ranks 4 -P 2 --trace t.svg");
    EXPECT_THAT(here.read("t.svg"), HasSubstr("rank 3, from rank 2"));
    EXPECT_EQ(simulate(run + "--ranks 4 -P 2"), fast);
    EXPECT_LT(fast["seconds"], 0.4 * double(simulate(run)["seconds"]));
    here.write("m.json", R"({"format": 1, "hosts": {"count": 4, "link": 1e7, "latency": 1e-4}})");
    const auto slow = simulate(run + "--machine m.json -P 2");
    EXPECT_GT(slow["seconds"], double(slow["bytes_sent"]) / 4e7);
    EXPECT_EQ(simulate(run + "--ranks 4 -P 2 --link 10MB/s --latency 100us")["seconds"],
              slow["seconds"]);
    EXPECT_EQ(shell("inlay simulate -N 512 --gpus 0 --ranks 4 --sched-opt mistake=strand "
                    "--sched " FAULTY_POLICY),
              1);
    EXPECT_THAT(err, HasSubstr("stranded"));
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

TEST_F(Simulation, StrongCoresHelpWithAMatrixThatDoesNotFit) {
    const std::string run = "potrf -N 16384 --nb 512 --gpu-speed 0.04 --gpu-memory 1G --cpus ";
    EXPECT_GT(simulate(run + "16")["gflops"], 1.15 * double(simulate(run + "0")["gflops"]));
}

TEST_F(Simulation, OnBusesAPanelReachesManyGpusThroughTheHost) {
    const std::string run = "hpl -N 32768 --nb 1024 --gpus 8 --sched ";
    const auto relayed = simulate(run + "inlay");
    EXPECT_GT(relayed["moved"]["host to GPU 7"], 3 * double(relayed["moved"]["GPU 7 to host"]));
    EXPECT_GT(relayed["gflops"], 1.5 * double(simulate(run + "owner")["gflops"]));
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
    const auto alike = simulate("--graph g.json --machine m.json --cpus 1");
    EXPECT_EQ(alike["replayed_tasks"], json("g.json")["tasks"].size());
    auto elsewhere = json("g.json");
    elsewhere["measured"]["workers"][0]["model"] = "another processor";
    here.write("other.json", elsewhere.dump());
    EXPECT_EQ(simulate("--graph other.json --machine m.json")["replayed_tasks"], 0);
    const auto replayed = simulate("--graph g.json --machine m.json --dag again.json");
    EXPECT_EQ(replayed["cpus"], 2);
    EXPECT_EQ(replayed["gpus"], 0);
    EXPECT_GT(replayed["flops"]["core 1"], 0);
    EXPECT_EQ(json("again.json")["tasks"], json("g.json")["tasks"]);
}

// The streams shared the GPU until 3. The program then took 2 seconds before its last task.
TEST_F(Simulation, AReplayTakesTheMeasuredTimes) {
    nlohmann::json graph =
        R"({"format": 1, "data": [], "tasks": [{"kind": "a"}, {"kind": "a"}, {"kind": "a"}],
        "measured": {"runs": [[0, 0, 3], [1, 0, 4], [0, 6, 7, 2]]}})"_json;
    const nlohmann::json stream{{"device", "GPU 0"},
                                {"model", ModelStore::open("h100")->identity()}};
    graph["measured"]["workers"] = {stream, stream};
    here.write("g.json", graph.dump());
    const std::string run = "--graph g.json --cpus 0 --sched owner";
    EXPECT_NEAR(simulate(run)["seconds"], 7, 1e-6);
    EXPECT_NEAR(simulate(run + " --gpu-speed 2")["seconds"], 4.5, 1e-6);
}

// The core was away for 3 seconds before one task of five.
TEST_F(Simulation, AReplayOnCoresHasTheTimeThatTheyLost) {
    nlohmann::json graph = R"({"format": 1, "data": [],
        "measured": {"runs": [[0, 0, 1], [0, 1, 2], [0, 5, 6], [0, 6, 7], [0, 7, 8]]}})"_json;
    graph["tasks"] = nlohmann::json(5, {{"kind", "a"}});
    graph["measured"]["workers"].push_back(
        {{"device", "core 0"}, {"model", ModelStore::open("h100-host-core")->identity()}});
    here.write("g.json", graph.dump());
    EXPECT_NEAR(simulate("--graph g.json --gpus 0 --cpus 1")["seconds"], 8, 1e-6);
}

// Each has a chain of 1, 4 and 1 seconds, and 2 seconds beside its middle.
TEST_F(Simulation, ReadsOtherPeoplesGraphs) {
    here.write("g.stg", "2\r\n0 1 0\r\n1 2 1 0\r\n2 4 1 0\r\n3 1 2 1 2\r\n# a comment\r\n");
    here.write("own.json",
               R"({"format": 1, "data": [], "tasks": [{"kind": "a", "seconds": {"core": 1}},
        {"kind": "b", "seconds": {"core": 2}, "after": [0]}, {"kind": "c", "seconds": {"core": 4}, "after": [0]},
        {"kind": "d", "seconds": {"core": 1}, "after": [1.0, 2.0]}]})");
    here.write(
        "1.4.json",
        R"({"workflow": {"tasks": [{"name": "d", "runtimeInSeconds": 1, "parents": ["b", "c"]},
        {"name": "a", "runtimeInSeconds": 1, "files": [{"link": "output", "name": "f", "sizeInBytes": 9}]},
        {"name": "b", "runtimeInSeconds": 2, "parents": ["a"], "files": [{"link": "input", "name": "f", "sizeInBytes": 9}]},
        {"name": "c", "runtimeInSeconds": 4, "parents": ["a"]}]}})");
    here.write(
        "1.5.json",
        R"({"workflow": {"specification": {"files": [{"id": "f", "sizeInBytes": 9}], "tasks": [
        {"id": "a", "children": ["b", "c"], "outputFiles": ["f"]}, {"id": "b", "inputFiles": ["f"]},
        {"id": "c"}, {"id": "d", "parents": ["b", "c"]}]}, "execution": {"tasks": [
        {"id": "a", "runtimeInSeconds": 1}, {"id": "b", "runtimeInSeconds": 2},
        {"id": "c", "runtimeInSeconds": 4}, {"id": "d", "runtimeInSeconds": 1}]}}})");
    for (const std::string file : {"g.stg", "own.json", "1.4.json", "1.5.json"}) {
        EXPECT_NEAR(simulate("--cpus 2 --graph " + file)["seconds"], 6, 1e-9) << file;
        EXPECT_NEAR(simulate("--cpus 1 --graph " + file)["seconds"], 8, 1e-9) << file;
    }
    for (const auto& [file, text, message] :
         {std::tuple{"f.stg", "1\n0 0 0\n1 1 1 2\n2 0 1 1\n", "a cycle through the task '1'"},
          {"f.stg", "1\n0 0 0\n1 x 1 0\n", "line 3: the time is 'x'"},
          {"f.stg", "1\n0 0 0\n1 1 1 0\n", "it promises 3 tasks"},
          {"f.stg", "600000\n", "from 0 to 499999"},
          {"f.json", R"({"workflow": {"tasks": [{"name": "a"}]}})",
           "tasks[0]: it has no 'runtimeInSeconds'"},
          {"f.json",
           R"({"workflow": {"tasks": [{"name": "a", "runtimeInSeconds": 1, "parents": ["b"]}]}})",
           "there is no task 'b'"}}) {
        here.write(file, text);
        EXPECT_EQ(shell(std::string("inlay simulate --graph ") + file), 1) << text;
        EXPECT_THAT(err, HasSubstr(message));
    }
}

TEST_F(Simulation, ReadsGraphviz) {
    here.write("g.dot", R"(digraph { a -> b [bytes=48000000000]; a [core=1]; b [core=9, gpu=2] })");
    if (shell("inlay simulate --graph g.dot") != 0 && occurrences(err, "without Graphviz") > 0)
        GTEST_SKIP() << err;
    EXPECT_NEAR(simulate("--graph g.dot")["seconds"], 1 + 1 + 2, 0.01);
    EXPECT_NEAR(simulate("--graph g.dot --gpus 0")["seconds"], 1 + 9, 1e-9);
    for (const auto& [text, message] :
         {std::pair{"digraph { node [core=1]; a -> b -> a }", "a cycle through the task"},
          {"digraph { a [core=fast] }", "'core' of the node 'a' is 'fast'"},
          {"digraph { a }", "the node 'a' has none of"},
          {"digraph { a [core=1] } digraph { b [core=1] }", "it has 2 graphs"},
          {"digraph { a [core=1]; b [gpu=1] }", "the task 'b' has a time only for a GPU"},
          {"digraph { a [core=1e-3] }", "Graphviz says"}}) {
        here.write("g.dot", text);
        EXPECT_EQ(shell("inlay simulate --graph g.dot --gpus 0"), 1) << text;
        EXPECT_THAT(err, HasSubstr(message));
    }
}

TEST_F(Simulation, APolicyInPythonDoesWhatItsTwinInCppDoes) {
    const std::string run = "potrf -N 8192 --gpus 2 --sched-opt transfer_weight=4 --sched ";
    if (shell("inlay simulate " + run + PYTHON_POLICY) != 0 &&
        occurrences(err, "built with Python") > 0)
        GTEST_SKIP() << err;
    EXPECT_EQ(simulate(run + PYTHON_POLICY)["seconds"], simulate(run + EXAMPLE_POLICY)["seconds"]);
    EXPECT_EQ(shell("inlay-hpl -N 300 --sched " PYTHON_POLICY), 0);
    here.write("late.py", R"(
class Policy:
    def __init__(self, machine): self.tasks, self.ended = [], None
    def ready(self, task): self.tasks.append(task)
    def finished(self, task, worker): self.ended = task
    def idle(self, worker): return self.ended or self.tasks.pop()
)");
    EXPECT_EQ(shell("inlay simulate -N 512 --gpus 0 --cpus 1 --sched late.py"), 1);
    EXPECT_THAT(err, HasSubstr("its task has finished"));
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
    const std::string deep =
        R"({"format": 1, "data": [)" + std::string(200'000, '[') + std::string(200'000, ']') + "]}";
    for (const auto& [option, text, message] :
         {std::tuple{"--machine", R"({"format": 1, "gpus": [{"sped": 2}]})", "the key 'sped'"},
          {"--machine", R"({"format": 1, "cores": {"count": 1.5}})", "'count' must be a whole"},
          {"--machine", R"({"format": 1, "links": [{"name": "a", "rate": 1e9, "gpus": [0]}]})",
           "has no GPU 0"},
          {"--machine", R"({"format": 1, "links": [{"name": "a", "rate": 1e9, "gpus": []},
                                                   {"name": "a", "rate": 2e9, "gpus": []}]})",
           "two links 'a'"},
          {"--machine", deep.c_str(), "nested over 64 deep"},
          {"--gpu-model", deep.c_str(), "deeper than a model"},
          {"--graph", deep.c_str(), "nested over 64 deep"},
          {"--graph", R"({"format": 1, "data": [{"bytes": 8, "tile": [0, 1.5]}]})",
           "data[0]: 'tile' must be"},
          {"--cpus 0 --graph",
           R"({"format": 1, "data": [], "tasks": [{"kind": "a", "seconds": {"core": 1}}]})",
           "tasks[0] can run only on a core"},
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
    EXPECT_EQ(occurrences(here.read("c.svg"), "<polyline"), 6 + 3 + 1);  // intervals, lines, bound
}

TEST_F(Simulation, ARaceTunesItsBaselinesAndSweepsTheMachine) {
    const std::string race =
        "inlay compare potrf --simulate -N 8192 --sched owner,dmdas," EXAMPLE_POLICY;
    ASSERT_EQ(shell(race +
                    " --gpus 2,4 --peer-bus 1e9,1e11 --sweep beta=0,8 --json c.json --chart c.svg"),
              0);
    const auto entrants = json("c.json")["entrants"];
    ASSERT_EQ(entrants.size(), 16U);
    EXPECT_NE(entrants[1]["bytes_moved"], entrants[2]["bytes_moved"]);
    EXPECT_EQ(entrants[15]["settings"], (nlohmann::json{{"gpus", "4"}, {"peer-bus", "1e11"}}));
    EXPECT_EQ(entrants[15]["machine"]["peer_bus"], 1e11);
    EXPECT_THAT(here.read("c.svg"), HasSubstr(">example_policy, peer-bus 1e9<"));
    EXPECT_EQ(shell(race + " --sched-opt gamma=1"), 1);
    EXPECT_THAT(err, HasSubstr("no policy in the race has the option 'gamma'"));
}

}  // namespace
}  // namespace inlay::test
