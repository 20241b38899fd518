#include <future>

#include "algorithms/common/host_columns.hpp"
#include "codelets/entrywise/scale.hpp"
#include "interfaces/call/session.hpp"
#include "runtime/starpu/acquire.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/harness.hpp"

namespace inlay::test {
namespace {

class GpuQueuedTasks : public NeedsGpu {
protected:
    static constexpr int doublings = 32;

    /// Doubles a tile again and again, while a core and the host look at some of its values.
    /// Returns how many tasks were taken before the one that they wait for had ended.
    static Index count_followers(const std::string& policy, bool urgent) {
        stop_engine();
        EngineOptions options = engine_options();
        options.resources = {.cpus = 1, .gpus = 1, .gpu_memory = {}};
        options.scheduler = policy;
        options.record = true;
        const Runtime recording(detail::Session::start(options, {}));
        Engine& own = recording.session()->engine;
        const auto traced = own.trace_this();
        double_and_look(own, urgent);

        std::vector<Timeline::Run> runs = own.timeline().runs;
        std::erase_if(runs, [](const auto& run) { return run.kind != "scale"; });
        std::ranges::sort(runs, {}, &Timeline::Run::id);
        Index followers = 0;
        for (std::size_t i = 1; i < runs.size(); ++i)
            followers += runs[i].taken < runs[i - 1].end ? 1 : 0;
        return followers;
    }

private:
    static void double_and_look(Engine& own, bool urgent) {
        Graph graph(own,
                    {.priority = Priority{.urgent = urgent}, .placement = Placement::on_gpus()});
        const auto tile = replica<double>(graph, {4096, 2048});
        const Tile<double> corner = tile.sub({4095, 4096}, {2047, 2048});
        std::promise<Hold> filled;
        hold({tile.buffer, tile.window, tile.buffer->note_access(Mode::write, tile.window)}, no_gpu,
             graph.sequence(), [&](const RawBlock& block, Hold kept) {
                 const Block<double> entries = block.as<double>();
                 entries.for_each([&](Index row, Index col) { entries(row, col) = 1; });
                 filled.set_value(std::move(kept));
             });
        Hold until_all_are_submitted = filled.get_future().get();
        const HostValue<std::vector<double>> seen;
        const auto note = [](std::vector<double>& all, Block<const double> entry) {
            all.push_back(entry(0, 0));
        };
        for (int done = 1; done <= doublings; ++done) {
            graph.submit(codelets::Scale<double>{2}, readwrite(tile));
            if (done == 10) {
                const auto on_core = graph.with_placement(Placement::on_cores());
                seen.take_in(graph, pack(graph, corner, Route::all_of(corner.shape())), note);
            }
            if (done == 20 || done == doublings) seen.take_in(graph, corner, note);
        }
        until_all_are_submitted.reset();
        graph.wait();
        EXPECT_THAT(seen.get(), testing::ElementsAre(0x1p10, 0x1p20, 0x1p32));
    }
};

TEST_F(GpuQueuedTasks, AChainIsQueuedAheadAndOthersStillWaitForIt) {
    for (const bool urgent : {true, false}) EXPECT_GT(count_followers("inlay", urgent), 0);
}

TEST_F(GpuQueuedTasks, AnotherPolicyGetsATaskOnlyOnceItIsReady) {
    EXPECT_EQ(count_followers("owner", true), 0);
}

}  // namespace
}  // namespace inlay::test
