// The files of a job that is under way: its journal and its metrics.

#include "drivers/health/result_reader.hpp"
#include "drivers/hpl/metrics.hpp"
#include "drivers/hpl/result_file.hpp"
#include "tests/drivers/made_up_jobs.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

using testing::HasSubstr;

TEST(Journal, HasTheRunsSinceTheLastSaveWhereverItWasCutOff) {
    const Scratch here;
    const std::string path = here.path() / "r.json";
    health::JobRecord header{};
    header.ranks = like_ranks(1);
    hpl::ResultFile file(path, header);
    file.open_journal([] {});
    for (int run = 1; run <= 4; ++run) {
        file.add_run(run_at({double(run)}));
        if (run == 2) file.save();
    }
    const std::string journal = here.read("r.json.runs");
    for (std::size_t length = journal.size() % 7; length <= journal.size(); length += 7) {
        const std::string kept = journal.substr(0, length);
        here.write("r.json.runs", kept);
        const Index runs = std::max<Index>(2, std::ranges::count(kept, '\n'));
        const health::Verdict verdict = health::Summary::read(path).verdict();
        ASSERT_EQ(verdict.runs, runs);
        ASSERT_EQ(verdict.problems[0].highest_gflops, runs);
    }
    here.write("r.json.runs", journal + "{]\n");
    EXPECT_THAT([&] { health::Summary::read(path); },
                testing::ThrowsMessage<Error>(HasSubstr("r.json.runs, line 5")));
}

TEST(Metrics, KeepNamesAsTextAndGiveASharedGpuOnce) {
    const Scratch here;
    Ranks ranks = like_ranks(2);
    ranks[0].host = ranks[1].host = "a\"} 1\n\\\xFF";
    health::Run run = run_at({1, 2});
    run.residual = NAN;
    for (health::RankInRun& work : run.ranks)
        work.gpus = std::vector<health::GpuReading>{{.uuid = "u", .watts = 650}};
    hpl::Metrics metrics(here.path() / "m.prom");
    metrics.begin("burn-in", ranks);
    metrics.add(run);
    metrics.show_progress(0.25);
    const std::string text = here.read("m.prom");
    EXPECT_THAT(text, HasSubstr("gauge\n"
                                R"(inlay_gpu_power_watts{gpu="u",host="a\"} 1\n\\)"
                                "\uFFFD\"} 650\n#"));
    EXPECT_THAT(text, HasSubstr("\ninlay_progress_ratio{step=\"burn-in\"} 0.25\n"));
    EXPECT_THAT(text, HasSubstr("\ninlay_run_residual{step=\"burn-in\"} NaN\n"));
    EXPECT_NO_THROW(hpl::Metrics{here.path() / "m.prom"});
    here.write("mine", "notes");
    EXPECT_THROW(hpl::Metrics{here.path() / "mine"}, Error);
}

}  // namespace
}  // namespace inlay::test
