#include "tests/support/hpl_dat.hpp"
#include "tests/support/shell.hpp"

namespace inlay::test {
namespace {

using testing::HasSubstr;

class LaunchedProgram : public InShell {
protected:
    /// Each rank's own exit status, which the launcher would hide.
    std::string statuses(int ranks, const std::string& command) {
        shell("rm -f status; mpirun -np " + std::to_string(ranks) + " bash -c '" + command +
              "; echo -n $? >> status'");
        return here.read("status");
    }
};

TEST_F(LaunchedProgram, EveryGridOfTheFileRunsWithBothMappings) {
    for (const char* mapping : {"0", "1"}) {
        here.write("HPL.dat", hpl_dat({{9, mapping}, {10, "4"}, {11, "1 2 2 3"}, {12, "1 1 2 1"}}));
        ASSERT_EQ(shell("mpirun -np 4 inlay-hpl --json r.json"), 0);
        EXPECT_EQ(occurrences(out, "PASSED"), 4);
        const auto results = json("r.json");
        for (const auto& run : results["runs"])
            EXPECT_NEAR(run["norms"]["x_1"].get<double>(), 77.951231, 1e-6);
        EXPECT_EQ(results["runs"][2]["grid_ranks"][1], *mapping == '0' ? 1 : 2);
        EXPECT_EQ(results["runs"][3]["ranks"][3]["share"], 0);
    }
}

TEST_F(LaunchedProgram, EitherPanelMethodGivesTheSameSolution) {
    here.write("HPL.dat", hpl_dat({{11, "3"}, {12, "1"}}));
    for (const std::string method : {"spread", "gathered"}) {
        ASSERT_EQ(shell("mpirun -np 3 inlay-hpl --json r.json --panel " + method), 0);
        const auto run = json("r.json")["runs"][0];
        EXPECT_NEAR(run["norms"]["x_1"].get<double>(), 77.951231, 1e-6);
        EXPECT_EQ(run["tallest_gathered_panel"], method == "spread" ? 0 : int(run["n"]));
    }
    EXPECT_EQ(shell("inlay-hpl --panel wide"), 1);
    EXPECT_THAT(err, HasSubstr("--panel: wide"));
}

TEST_F(LaunchedProgram, WorksUnderTheLaunchersDefaultsAndReportsEachRank) {
    for (const char* launch : {"-np 1", "-np 2 --bind-to none", "-np 2"}) {
        ASSERT_EQ(shell(std::string("INLAY_HOME=home mpirun ") + launch +
                        " inlay-hpl -N 200 --json r.json"),
                  0);
    }
    EXPECT_THAT(err, HasSubstr("a grid of 1 x 2"));
    EXPECT_THAT(err, testing::ContainsRegex(
                         "rank 1 on .*: share [0-9.]+%, [0-9.]+ Gflop/s while busy, waited"));
    EXPECT_GT(json("r.json")["ranks"][1]["dgemm_gflops"], 0);
}

TEST_F(LaunchedProgram, StoredModelsStayWholeWhenRanksFinishTogether) {
    ASSERT_EQ(
        shell("INLAY_HOME=home mpirun -np 4 inlay-hpl -N 500 --gpus 0 && cat home/models/* > all"),
        0);
    EXPECT_EQ(json("all")["format"], 1);
}

TEST_F(LaunchedProgram, WeightsSetTheShares) {
    ASSERT_EQ(shell("mpirun -np 2 inlay-hpl -N 500 --nb 20 --balance 4,1 --json r.json"), 0);
    EXPECT_NEAR(json("r.json")["runs"][0]["ranks"][0]["share"].get<double>(), 0.8, 1e-9);
    EXPECT_EQ(shell("mpirun -np 1 inlay-hpl -N 500 --cpus 1 : -np 1 inlay-hpl --cpus 2"), 0);
}

TEST_F(LaunchedProgram, AFailureGivesOneMessageAndOneStatus) {
    here.write("full.dat", hpl_dat({{3, "/dev/full"}, {4, "8"}, {12, "2"}}));
    for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
             {"missing.dat", "cannot read missing.dat"},
             {"full.dat", "No space left"},
             {"-N 100 -P 3 -Q 1", "needs 3 ranks"},
             {"-N 100 --gpus $((99 * (OMPI_COMM_WORLD_RANK + PMI_RANK)))", "rank 1: 99 GPUs"}}) {
        EXPECT_EQ(statuses(2, "inlay-hpl " + arguments), "11");
        EXPECT_EQ(occurrences(err, "error: "), 1) << err;
        EXPECT_THAT(err, HasSubstr(cause));
    }
}

TEST_F(LaunchedProgram, AKilledRankEndsTheJobAndNotAsAWholeOne) {
    const int status = shell(
        "mpirun -np 2 bash -c 'echo $$ > pid$((OMPI_COMM_WORLD_RANK + PMI_RANK)); "
        "exec inlay-hpl -N 300 --duration 1h' > log &\n"
        "until grep -q PASSED log; do sleep 0.1; done; kill -KILL $(cat pid1); wait $!");
    const std::string log = here.read("log");
    EXPECT_THAT(log, testing::Not(HasSubstr("End of Tests")));
    EXPECT_NE(status, 0);
    // MPICH's launcher kills the other ranks at once, so they cannot say anything.
    if (log.find("BAD TERMINATION") != std::string::npos) return;
    EXPECT_EQ(status, 128 + SIGKILL);
    EXPECT_TRUE(was_cut_short(log));
}

TEST_F(LaunchedProgram, ARankGetsAllCoresUnlessSomeoneBoundIt) {
    const auto workers = [&](const std::string& launcher) {
        EXPECT_EQ(shell("unset PRTE_MCA_rmaps_default_mapping_policy; " + launcher +
                        " inlay-hpl -N 50 --gpus 0 --json r.json"),
                  0);
        return int(json("r.json")["ranks"][0]["cpu_workers"]);
    };
    EXPECT_EQ(workers("mpirun -np 1"), workers(""));
    EXPECT_EQ(workers("mpirun -np 1 --bind-to core"), 1);
}

TEST_F(LaunchedProgram, ProcessesThatMpiDoesNotJoinAreRefused) {
    for (const std::string sign :
         {"SLURM_STEP_NUM_TASKS=4", "MV2_COMM_WORLD_SIZE=2", "ALPS_APP_PE=1"}) {
        EXPECT_EQ(shell(sign + " inlay-hpl -N 50"), 1);
        EXPECT_THAT(err, HasSubstr("several processes (" + sign + ")"));
        EXPECT_EQ(out, "");
    }
    EXPECT_EQ(shell("SLURM_STEP_NUM_TASKS=1 inlay-hpl -N 50"), 0);
    EXPECT_EQ(shell("SLURM_STEP_NUM_TASKS=4 mpirun -np 1 inlay-hpl -N 50"), 0);
}

TEST_F(LaunchedProgram, BenchRunsOnAllRanks) {
    std::map<std::string, nlohmann::json> peers;
    for (const std::string name : {"hpl", "getrf", "heev"}) {
        ASSERT_EQ(
            shell("mpirun -np 2 inlay bench " + name + " -N 300 --gpus 0 --repeat 1 --json b.json"),
            0);
        const auto row = json("b.json")["rows"][0];
        EXPECT_EQ(row["routine"], name);
        EXPECT_EQ(row["grid"], "1x2");
        EXPECT_EQ(row["passed"], true);
        peers[name] = row["peers"];
    }
    ASSERT_EQ(peers["getrf"].size(), peers["hpl"].size());  // none, in a build without ScaLAPACK
    for (const auto& peer : peers["getrf"])
        EXPECT_THAT(peer["name"].get<std::string>(), testing::StartsWith("pdgetrf"));
}

}  // namespace
}  // namespace inlay::test
