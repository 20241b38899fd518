// `inlay accept`, as an administrator runs it.

#include <fmt/format.h>

#include <random>

#include "runtime/base/clock.hpp"
#include "runtime/gpu/gpu.hpp"
#include "tests/drivers/made_up_jobs.hpp"
#include "tests/support/shell.hpp"

namespace inlay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class ProgramAccept : public InShell {
protected:
    /// A lone rank is compared with nothing, so no load on the machine changes its verdict.
    static std::string command(const std::string& options) {
        return "inlay accept -N 200 --gpus 0 --cpus 1 -o d " + options;
    }
    /// Every file of the directory, with a checksum.
    std::string contents() {
        shell("cksum d/*");
        return out;
    }
    double seconds_of_burn_in() {
        const auto last = json("d/burn-in.json")["runs"].back();
        return last["started_after_seconds"].get<double>() + last["seconds"].get<double>();
    }
};

TEST_F(ProgramAccept, PassesAGoodNodeAndJudgesItAgainWithoutRunning) {
    here.write("e.txt", "cores = 1\npeak = 1 Tflop/s\nhpl = 1 flop/s\n");
    ASSERT_EQ(
        shell(command("--duration 0.2s --expect e.txt --metrics m.prom && LC_ALL=C ls d >&2")), 0);
    EXPECT_THAT(
        err,
        testing::EndsWith(
            "acceptance.json\nburn-in.json\ncheck.json\ndrain.txt\nhosts.json\nreport.html\n"));
    EXPECT_EQ(here.read("d/drain.txt"), "");
    EXPECT_THAT(here.read("m.prom"),
                HasSubstr(R"(inlay_verdict{result="passed",step="acceptance"} 1)"));
    const std::string page = here.read("d/report.html");
    for (const char* words : {"Verdict: passed: no node", "required: 1 flop/s", "Scaled residual",
                              "% of the peak, 1 Tflop/s", "Rmax", "cannot know"})
        EXPECT_THAT(page, HasSubstr(words));
    ASSERT_EQ(shell("inlay report d"), 0);
    EXPECT_EQ(here.read("report.html"), page);

    auto check = json("d/check.json");
    check["interruptions"] =
        nlohmann::json::parse(R"([{"status": "stalled", "fault": {"text": "it hung",
        "seconds": 1, "seen_by": 0, "ranks": [0], "waiting_ranks": [], "hosts": ["n1"]}}])");
    here.write("d/check.json", check.dump());
    EXPECT_EQ(shell(command("--duration 0.2s")), 3);
    EXPECT_EQ(here.read("d/drain.txt"), "n1\tit hung (check.json)\n");

    here.write("e.txt", "dgemm = 1 Eflop/s\nhost_hpl = 1 Eflop/s\n");
    for (const char* options : {"--duration 0.2s --expect e.txt", "--duration 0.2s"}) {
        EXPECT_EQ(shell(command(options)), 1);
        EXPECT_EQ(out, "");
        EXPECT_EQ(json("d/acceptance.json")["verdict"]["result"], "failed");
        EXPECT_THAT(here.read("d/drain.txt"),
                    testing::ContainsRegex("\tdgemm is .* floor of 1 Eflop/s.*; host_hpl is"));
    }
}

TEST_F(ProgramAccept, GoesOnAfterAKillAndRefusesAnotherProblemOrMachine) {
    ASSERT_EQ(shell(command("--duration 0.1s")), 0);
    const auto first_runs = json("d/burn-in.json")["runs"];
    const std::string hosts = here.read("d/hosts.json");
    shell("touch log; " + command("--duration 1h >> log &") + R"(
        until (($(grep -c PASSED log) > 3)); do sleep 0.01; done; kill -KILL $!; wait)");
    EXPECT_EQ(json("d/acceptance.json")["verdict"]["result"], "incomplete");
    const std::size_t finished = first_runs.size() + occurrences(here.read("log"), "PASSED");

    here.write("bad.txt", "cores = 1\ndgem = 1 Tflop/s");
    const std::string before = contents();
    for (const auto& [options, cause] : std::vector<std::pair<std::string, std::string>>{
             {"-N 300 --cpus 1", "another problem: N is '200' there, and '300' here"},
             {"-N 200 --cpus 2", "another machine: what rank 0 has is '1 CPU worker"},
             {"-N 200 --cpus 1 --expect bad.txt", "bad.txt, line 2: the key 'dgem'"},
             {"-N 200 --cpus 1 --metrics d/drain.txt", "would overwrite d/drain.txt"},
             {"-N 200 --cpus 1 --sched eager", "the scheduler is 'inlay' there"},
             {"-N 9000000 --cpus 1", "does not fit"}}) {
        EXPECT_EQ(shell("inlay accept --gpus 0 --duration 1s -o d " + options), 1);
        EXPECT_THAT(err, HasSubstr(cause));
        EXPECT_EQ(contents(), before);
    }

    EXPECT_EQ(shell("mv d/burn-in.json kept; " + command("--duration 1s")), 1);
    EXPECT_THAT(err, HasSubstr("holds runs, but d/burn-in.json is missing"));
    shell("mv kept d/burn-in.json");
    EXPECT_EQ(contents(), before);

    // What a kill in the middle of a save leaves.
    shell("mkdir -p d/burn-in.json.lock; touch d/burn-in.json.{draft-0123abcd,20261231}");
    ASSERT_EQ(shell(command("--duration 0.1s && LC_ALL=C ls d >&2")), 0);
    EXPECT_THAT(err, testing::EndsWith("\nburn-in.json\nburn-in.json.20261231\ncheck.json\ndrain."
                                       "txt\nhosts.json\nreport.html\n"));
    EXPECT_THAT(out, Not(HasSubstr("PASSED")));
    const auto results = json("d/burn-in.json");
    EXPECT_THAT(results["runs"].size(), testing::AnyOf(finished, finished + 1));
    EXPECT_EQ(results["runs"][0], first_runs[0]);
    EXPECT_EQ(results["interruptions"][0]["status"], "killed");
    EXPECT_EQ(here.read("d/hosts.json"), hosts);

    auto record = json("d/acceptance.json");
    record["machine"]["ranks"][0]["host_memory_bytes"] = 1e15;
    here.write("d/acceptance.json", record.dump());
    EXPECT_EQ(shell(command("--duration 0.1s")), 1);
    EXPECT_THAT(err, HasSubstr("of memory, and has"));
    shell("inlay-hpl -N 100 --gpus 0 --cpus 1 --json d/burn-in.json");
    EXPECT_EQ(shell(command("--duration 0.1s")), 1);
    EXPECT_THAT(err, HasSubstr("d/burn-in.json was not written by this acceptance"));
}

TEST_F(ProgramAccept, OverwritesNothingOfAnothers) {
    here.write("d/report.html", "mine");
    EXPECT_EQ(shell(command("--duration 1s; ls -A d")), 0);
    EXPECT_THAT(err, HasSubstr("d/report.html is not of an acceptance"));
    EXPECT_EQ(out, "report.html\n");
    EXPECT_EQ(shell("inlay info --gpus 0 --expect d/report.html"), 1);
    EXPECT_EQ(here.read("d/report.html"), "mine");
}

using LaunchedProgramAccept = ProgramAccept;

// The rank is stopped and not killed, so that the launcher sets the survivor no deadline.
TEST_F(LaunchedProgramAccept, ALostRanksNodeIsNamedThoughItWasTheFirst) {
    shell(fmt::format(R"(touch log
        mpirun -np 2 bash -c 'echo $$ > pid.$((OMPI_COMM_WORLD_RANK + PMI_RANK))
                              exec {}' >> log &
        until (($(grep -c PASSED log) > 3)); do sleep 0.01; done
        kill -STOP $(< pid.0); sleep 3; kill $(< pid.1)
        while kill -0 $(< pid.1); do sleep 0.01; done
        kill -KILL $(< pid.0); wait)",
                      command("--duration 0.1s --repeat 100000")));
    const auto drain = json("d/acceptance.json")["verdict"]["drain"];
    ASSERT_EQ(drain.size(), 1);
    EXPECT_THAT(drain[0]["reasons"].dump(), testing::ContainsRegex("rank 0 on [^ ]* was lost"));
    EXPECT_THAT(here.read("d/report.html"), HasSubstr(" was lost"));
}

using LongProgramAccept = ProgramAccept;

TEST_F(LongProgramAccept, ANodeMeetsWhatItsInfoExpects) {
    ASSERT_EQ(shell("inlay info --gpus 0 --cpus 1 --expect e.txt && sed -i "
                    "'/^dgemm\\|^memory_rate/d' e.txt"),
              0);
    EXPECT_EQ(shell(command("--duration 0.1s --expect e.txt")), 0);
    EXPECT_THAT(json("d/acceptance.json")["expected"]["floors"], testing::SizeIs(3));
}

TEST_F(LongProgramAccept, SurvivesFiftyKills) {
    const std::string whole = command("--duration 1s >> log");
    const double start = now();
    ASSERT_EQ(shell(whole), 0);
    std::uniform_real_distribution moment(0.01, 0.6 * (now() - start));
    std::mt19937 random(33);
    for (int kills = 0; kills < 50;) {
        shell("rm -rf d log");
        int status = 128 + SIGKILL;
        for (int tries = 0; status == 128 + SIGKILL; ++tries) {
            const double limit = tries < 10 ? moment(random) : 100;
            status = shell(fmt::format("timeout -s KILL {:.3f} {}; exit $?", limit, whole));
            kills += int{status == 128 + SIGKILL};
            for (const char* name :
                 {"d/acceptance.json", "d/check.json", "d/hosts.json", "d/burn-in.json"})
                EXPECT_TRUE(!exists(here.path() / name) || json(name).is_object());
        }
        ASSERT_EQ(status, 0);
        EXPECT_EQ(json("d/hosts.json")["runs"].size(), 3);
        EXPECT_GE(3 + json("d/burn-in.json")["runs"].size(),
                  occurrences(here.read("log"), "PASSED"));
        EXPECT_GE(seconds_of_burn_in(), 1);
        EXPECT_THAT(here.read("d/report.html"), testing::EndsWith("</html>\n"));
    }
}

/// Four nodes in network namespaces, of which host3 has a fault.
class LongProgramAcceptOnHosts : public InShell {
protected:
    /// `fault` is a command for host3's shell.
    void expect_host3_alone(const std::string& fault, int status, const char* reason,
                            bool is_slowed = false) {
        here.write("rank", fmt::format(R"(export HWLOC_SYNTHETIC="core:2 pu:1"; gpus="--gpus 0"
            if [[ $(hostname) == host3 ]]; then {}
            fi
            exec inlay accept --duration 2s -N 1200 -o d $gpus)",
                                       fault));
        const char* const launch = ON_HOSTS " 4 100 bash rank";
        if (shell(launch) == 77) GTEST_SKIP() << err;
        even_out_rates(is_slowed);
        EXPECT_EQ(shell(launch), status);
        EXPECT_THAT(here.read("d/drain.txt"),
                    testing::MatchesRegex(fmt::format("host3\t[^\n]*{}[^\n]*\n", reason)));
    }

private:
    /// The nodes share this machine's cores with each other and with strangers. So they all get the
    /// first one's rates of work, but for one that was slowed. The links stay as measured.
    void even_out_rates(bool keeps_host3) {
        const auto even_out = [&](nlohmann::json& parts, const char* key) {
            for (std::size_t part = 0; part < parts.size(); ++part) {
                if (!keeps_host3 || part % 4 != 2) parts[part][key] = parts[0][key];
            }
        };
        for (const char* name : {"d/check.json", "d/hosts.json", "d/burn-in.json"}) {
            auto step = json(name);
            even_out(step["ranks"], "dgemm_gflops");
            for (const char* key : {"dgemm", "memory"}) {
                if (step.contains("check")) even_out(step["check"], key);
            }
            even_out(step["runs"], "gflops");
            for (nlohmann::json& run : step["runs"]) even_out(run["ranks"], "gflops_while_busy");
            here.write(name, step.dump());
        }
    }
};

TEST_F(LongProgramAcceptOnHosts, HalfItsCores) {
    expect_host3_alone(R"(HWLOC_SYNTHETIC="core:1 pu:1")", 3, "with 1 CPU worker");
}

TEST_F(LongProgramAcceptOnHosts, Slowed) {
    expect_host3_alone("while kill -STOP $$; do sleep 0.05; kill -CONT $$; sleep 0.02; done &", 3,
                       "its DGEMM has", true);
}

TEST_F(LongProgramAcceptOnHosts, ASlowLink) {
    expect_host3_alone("tc qdisc replace dev wire root tbf rate 20mbps burst 128k latency 10ms", 3,
                       "its best link to another node has");
}

TEST_F(LongProgramAcceptOnHosts, ADeadGpu) {
    if (!gpu::inventory().devices.empty()) GTEST_SKIP() << "the card would be a real one's twin";
    here.write("host.xml", topology_with_a_dead_gpu(2));
    expect_host3_alone(
        "unset HWLOC_SYNTHETIC CUDA_VISIBLE_DEVICES gpus; export HWLOC_XMLFILE=host.xml", 1,
        "GPUs in this node cannot be used");
}

}  // namespace
}  // namespace inlay::test
