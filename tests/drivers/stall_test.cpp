#include "tests/support/hpl_dat.hpp"
#include "tests/support/shell.hpp"

namespace inlay::test {
namespace {

using testing::HasSubstr;

class LaunchedProgramStall : public InShell {
protected:
    /// Starts a burn-in, and does `mishap` after its first run. The file pid.R has rank R's
    /// process.
    int burn_in(int ranks, const std::string& mishap) {
        here.write("rank", R"(
            rank=$((OMPI_COMM_WORLD_RANK + PMI_RANK))
            echo $$ > pid.$rank
            [[ $rank == 1 ]] && export LD_PRELOAD=)" FAULTY_BLAS R"(
            exec inlay-hpl -N 300 --nb 32 --gpus 0 --duration 1h --stall-timeout 4 --json r.json)");
        const int status = shell("mpirun -np " + std::to_string(ranks) + R"( bash rank > output &
            until grep -qs PASSED output; do sleep 0.1; done
            )" + mishap + "; wait $!");
        out = here.read("output");
        return status;
    }

    void expect_stall(int status, int culprit, const char* cause) {
        EXPECT_THAT(status, testing::Not(testing::AnyOf(0, 124)));
        EXPECT_THAT(err, HasSubstr(cause));
        EXPECT_THAT(err, HasSubstr(" for rank " + std::to_string(culprit) + " on "));
        const auto results = json("r.json");
        EXPECT_EQ(results["status"], "stalled");
        EXPECT_EQ(results["stall"]["ranks"], nlohmann::json{culprit});
        EXPECT_EQ(results["verdict"]["result"], "incomplete");
    }
};

TEST_F(LaunchedProgramStall, AStoppedRankIsNamed) {
    expect_stall(burn_in(3, "kill -STOP $(cat pid.2)"), 2, "stopped or hung");
    EXPECT_TRUE(was_cut_short(out));
    EXPECT_EQ(json("r.json")["runs"].size(), occurrences(out, "PASSED"));
}

TEST_F(LaunchedProgramStall, AnotherRankSpeaksForAStoppedFirstOne) {
    expect_stall(burn_in(2, "kill -STOP $(cat pid.0)"), 0, "stopped or hung");
}

TEST_F(LaunchedProgramStall, AStuckTaskIsNamed) {
    expect_stall(burn_in(2, "touch stick"), 1, "a task does not end");
}

TEST_F(LaunchedProgramStall, AJobThatIsSuspendedAndResumedGoesOn) {
    burn_in(2, R"(kill -STOP $(cat pid.*); sleep 9; kill -CONT $(cat pid.*); sleep 1
                  runs=$(grep -c PASSED output)
                  while kill -0 $! && ((runs == $(grep -c PASSED output))); do sleep 0.1; done
                  kill $(cat pid.0))");
    EXPECT_THAT(err, testing::Not(HasSubstr("nothing has moved")));
    EXPECT_EQ(json("r.json")["status"], "interrupted");
}

}  // namespace
}  // namespace inlay::test
