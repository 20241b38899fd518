// The scheduler lab's programs, as a user runs them.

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

TEST_F(ProgramLab, APolicySeesAsFarAheadAsItsWindowAndMarksTheTrace) {
    const std::string hpl = "inlay-hpl -N 640 --nb 32 --gpus 0 --sched " PROBING_POLICY;
    ASSERT_EQ(shell(hpl + " --trace t.svg && " + hpl + " --window 8 --trace t.json"), 0);
    EXPECT_THAT(here.read("t.svg"), HasSubstr("<title>&#60;all&#62; \"done\""));
    const auto trace = json("t.json");
    double most_live = 0;
    for (const auto& event : trace["traceEvents"]) {
        if (event["ph"] == "C") most_live = std::max<double>(most_live, event["args"]["value"]);
    }
    EXPECT_GT(most_live, 1);
    EXPECT_LE(most_live, 8 + std::ssize(trace["diagnosis"][0]["idle_seconds"]));  // and helpers
    EXPECT_GT(trace["diagnosis"][0]["critical_path"]["tasks"].size(), 1U);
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

TEST(SvgChart, KeepsUtf8AndReplacesWhatIsNot) {
    SvgChart chart(1, {}, {});
    chart.label({0, 0}, "caf\xC3\xA9 \xE9 \xEF\xBF\xBF");
    EXPECT_THAT(chart.finished(), HasSubstr(">caf\xC3\xA9 \xEF\xBF\xBD \xEF\xBF\xBD<"));
}

TEST(SvgChart, KeepsTextAsTextWhereverItStands) {
    const std::string text = "<b>&{}";
    const SvgChart::Scale scale{.title = text, .names = {text}};
    SvgChart chart(100, scale, scale);
    chart.label({0, 0}, text);
    chart.dot({0, 0}, chart.legend(text), text);
    EXPECT_EQ(occurrences(chart.finished(), ">&#60;b&#62;&#38;{}<"), 7);
}

TEST(SvgChart, HasRoundTicksAtAnyScale) {
    const auto ticks_to = [](double most) {
        const std::string file = SvgChart(100, {"title", most}, {}).finished();
        std::string ticks;
        for (auto end = file.find("</text>"); end != std::string::npos;
             end = file.find("</text>", end + 1)) {
            const auto start = file.rfind('>', end) + 1;
            ticks += file.substr(start, end - start) + " ";
        }
        return ticks.substr(0, ticks.find("title"));
    };
    EXPECT_EQ(ticks_to(0.55), "0 0.1 0.2 0.3 0.4 0.5 ");
    EXPECT_EQ(ticks_to(23), "0 5 10 15 20 ");
    EXPECT_EQ(ticks_to(1.1e6), "0 200000 400000 600000 800000 1000000 ");
    EXPECT_EQ(ticks_to(0), "0 ");
}

TEST(SvgChart, PlacesValuesOnItsAxesAndDrawsDotsThatFallTogetherOnce) {
    SvgChart chart(200, {.most = 10}, {.most = 4});
    chart.line({{0, 0}, {2, 3}}, "black");
    for (int dot = 0; dot < 100; ++dot) chart.dot({2 + 1e-5 * dot, 1}, "teal");
    chart.dot({3, 1}, "teal");
    const std::string file = chart.finished();
    EXPECT_THAT(file, HasSubstr(" 40.0,25.0 "));
    EXPECT_EQ(occurrences(file, "teal"), 2);
}

TEST(SvgChart, GrowsToHoldItsText) {
    const auto width_with = [](const std::string& row, const std::string& label) {
        SvgChart chart(100, {}, {.names = {row}});
        chart.label({1, 0}, label);
        const std::string file = chart.finished();
        return std::stoi(file.substr(file.find('"', file.find("width=")) + 1));
    };
    const std::string long_name(100, 'n');
    EXPECT_GT(width_with(long_name, "n"), 800);
    EXPECT_GT(width_with("n", long_name), 800);
    EXPECT_LT(width_with("n", "n"), 200);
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
    EXPECT_THAT(here.read("c.svg"), HasSubstr(">a&#60;b&#62;&#38;, NB 32<"));
    EXPECT_EQ(shell("inlay compare -N 300 --repeat 1 --sched inlay,owner,dmdas --sweep beta=1,8 "
                    "--json c.json"),
              0);
    EXPECT_EQ(json("c.json")["entrants"].size(), 4U);
    EXPECT_EQ(shell("inlay compare trsm -N 300 --repeat 1" + example), 0);
}

TEST_F(ProgramLab, EveryBenchmarkPassesItsOwnCheck) {
    for (const std::string routine : {"gemm --type s,z,h", "trsm --type c", "getrf", "hpl",
                                      "getrs --rhs 1,3", "batched --type b"}) {
        ASSERT_EQ(shell("inlay bench " + routine + " -N 70 --repeat 1 --json b.json"), 0)
            << routine;
        EXPECT_EQ(json("b.json")["rows"][0]["passed"], true);
    }
    ASSERT_EQ(shell("inlay bench transfer --size 1M --json t.json && inlay info"), 0);
    EXPECT_GE(json("t.json")["transfers"].size(), 2U);
    EXPECT_THAT(out, HasSubstr("hwloc:"));
    ASSERT_EQ(shell("inlay bench scheduling --tasks 50 --repeat 1 --sched heft"), 0);
    EXPECT_THAT(out, testing::ContainsRegex("in heft .*\n +50 +[0-9.]*[1-9]"));
}

using Calibration = InShell;

TEST_F(Calibration, ReplacesACoresSamplesWithModelsThatAreListedAndUsed) {
    const auto panel_samples_after = [&](const std::string& command) {
        EXPECT_EQ(shell("export INLAY_HOME=home; " + command), 0) << err;
        EXPECT_EQ(shell("INLAY_HOME=home inlay models --json m.json"), 0) << err;
        const std::string file = json("m.json")["devices"][0]["file"];
        return double(json(file)["codelets"]["factor_panel/64"]["samples"]);
    };
    EXPECT_GT(panel_samples_after("inlay-hpl -N 1920 --nb 48 --gpus 0 --repeat 5"), 48);
    EXPECT_LE(panel_samples_after("inlay calibrate --cpus 1 --gpus 0"), 48);
    const auto device = json("m.json")["devices"][0];
    EXPECT_GE(device["codelets"].size(), 25U);
    EXPECT_EQ(json(device["file"])["format"], 1);
    ASSERT_EQ(shell("INLAY_HOME=home inlay-hpl -N 9000 --dry-run"), 0);
    EXPECT_THAT(out, HasSubstr("Predicted time: "));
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

}  // namespace
}  // namespace inlay::test
