#include <starpu.h>

#include "inlay/graph.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/placed.hpp"
#include "tests/support/spies.hpp"

namespace inlay::test {
namespace {

/// It has no CUDA body.
struct AddCorner {
    static constexpr const char* name = "add_corner";
    static Cost cost(Shape /*from*/, Shape to) { return {.flops = to.entries()}; }
    static void cpu(Block<const double> from, Block<double> to) {
        const double corner = from(0, 0);
        to.for_each([&](Index i, Index j) { to(i, j) += corner; });
    }
};

TEST(GridTaskGraph, TasksTakeEffectInOrderWhereverTheirTilesAre) {
    if (runtime().cpu_count() == 0) GTEST_SKIP() << "the codelet needs a core";
    for_all([] {
        const bool distributed = draw_setting();
        BlockCyclic spread = any_spread();
        const Index size = spread.row_block = spread.col_block;
        auto expected = any_dense<double>({between(1, 50), between(1, 50)});
        Placed placed(expected, distributed ? std::optional(spread) : std::nullopt, either(),
                      either() && runtime().gpu_count() > 0);
        TaskGraph graph(runtime());
        const auto tiles = graph.tiles(placed.matrix(), size);
        const auto any_tile = [&] {
            return tiles(between(0, tiles.rows() - 1), between(0, tiles.cols() - 1));
        };
        const auto same = [&](const auto& tile) {
            return expected.block().sub(tile.row * size, tile.col * size, tile.shape.rows,
                                        tile.shape.cols);
        };
        for (int task = 0; task < 30; ++task) {
            const auto from = any_tile();
            const auto to = any_tile();
            graph.set_priority(int(between(0, 9)));
            graph.submit(AddCorner{}, read(from), readwrite(to));
            AddCorner::cpu(same(from), same(to));
        }
        graph.run();
        must(close(placed.result(), expected));
        EXPECT_THAT([&] { tiles(tiles.rows(), 0); }, throws_saying("there is no tile"));
    });
}

TEST(GridTaskGraph, AUsersTasksChainWithGemmOnOneMatrix) {
    if (runtime().cpu_count() == 0) GTEST_SKIP() << "the codelet needs a core";
    for_all([] {
        const bool distributed = draw_setting();
        BlockCyclic spread = any_spread();
        const Index size = spread.row_block = spread.col_block;
        const Index n = between(size + 1, 60);
        auto expected = any_dense<double>({n, n});
        Placed placed(expected, distributed ? std::optional(spread) : std::nullopt, either(),
                      either() && runtime().gpu_count() > 0);
        TaskGraph graph(runtime());
        const auto tiles = graph.tiles(placed.matrix(), size);
        const Index count = tiles.rows();
        const auto same = [&](Range rows, Range cols) {
            return expected.block().sub(rows.begin * size, cols.begin * size,
                                        std::min(n, rows.end * size) - rows.begin * size,
                                        std::min(n, cols.end * size) - cols.begin * size);
        };
        const auto add_corners = [&] {
            for (Index i = 0; i < count; ++i) {
                graph.submit(AddCorner{}, read(tiles(count - 1, count - 1)),
                             readwrite(tiles(0, i)));
                AddCorner::cpu(same({count - 1, count}, {count - 1, count}),
                               same({0, 1}, {i, i + 1}));
            }
        };
        add_corners();
        const Range top{0, between(1, count - 1)};
        const Range rest{top.end, count};
        graph.gemm(-1, tiles.sub(top, rest), tiles.sub(top, rest), 0.5, tiles.sub(rest, rest),
                   Op::transpose);
        oracle::Reference<double>::gemm('T', 'N', -1, same(top, rest), same(top, rest), 0.5,
                                        same(rest, rest));
        add_corners();
        graph.run();
        must(close(placed.result(), expected, 1e-12));

        graph.gemm(1, tiles, tiles, 0, tiles);
        EXPECT_THAT([&] { graph.run(); }, throws_saying("writes C, which overlaps A"));
        graph.gemm(1, tiles.sub(top, top), tiles.sub({0, 0}, rest), 0, tiles.sub(rest, rest));
        EXPECT_THAT([&] { graph.run(); }, throws_saying("the inner dimensions differ"));
    });
}

TEST(TaskGraph, RefusesAnotherGraphsTile) {
    std::array<double, 2> entries{1, 2};
    TaskGraph first(runtime());
    TaskGraph second(runtime());
    const auto others = first.tiles(view(entries.data(), 1, 1, 1), 1);
    const auto own = second.tiles(view(&entries[1], 1, 1, 1), 1);
    second.submit(AddCorner{}, read(own(0, 0)), readwrite(others(0, 0)));
    EXPECT_THAT([&] { second.run(); }, throws_saying("a tile of another graph"));
    EXPECT_THAT(entries, testing::ElementsAre(1, 2));
}

struct AtCost {
    static constexpr const char* name = "priced";
    Cost price;
    [[nodiscard]] Cost cost(Shape /*tile*/) const { return price; }
    static void cpu(Block<double> tile) { tile(0, 0) = 1; }
};

TEST(TaskGraph, ACostThatIsNoAmountIsRefused) {
    double entry = 0;
    for (const Cost cost : {Cost{.flops = NAN}, Cost{.bytes = -1}, Cost{.steps = HUGE_VAL},
                            Cost{.efficiency = 0}, Cost{.efficiency = NAN}}) {
        const auto run = [&] {
            TaskGraph graph(runtime());
            graph.submit(AtCost{cost}, write(graph.tiles(view(&entry, 1, 1, 1), 1)(0, 0)));
            graph.run();
        };
        EXPECT_THAT(run, throws_saying("a priced task's cost cannot have"));
    }
    EXPECT_EQ(entry, 0);
}

TEST(TaskGraph, ManyMatricesAreNotComparedInPairs) {
    if (runtime().cpu_count() == 0) GTEST_SKIP() << "the codelet needs a core";
    constexpr Index count = 1000;
    const std::vector<double> inputs(count, 1);
    std::vector<double> outputs(count);
    TaskGraph graph(runtime());
    for (Index i = 0; i < count; ++i) {
        graph.submit(AddCorner{}, read(graph.tiles(view(&inputs[i], 1, 1, 1), 1)(0, 0)),
                     readwrite(graph.tiles(view(&outputs[i], 1, 1, 1), 1)(0, 0)));
    }
    const Index before = spies::comparisons;
    graph.run();
    EXPECT_EQ(outputs, inputs);
    EXPECT_LT(spies::comparisons - before, 50 * count);
}

TEST(Guest, JoinsAStarpuThatTheHostStartedAndLeavesItRunning) {
    stop_engine();
    const Scratch home;
    setenv("STARPU_PERF_MODEL_DIR", home.path().c_str(), 1);
    starpu_conf conf{};
    starpu_conf_init(&conf);
    starpu_conf_noworker(&conf);
    conf.ncpus = 2;
    ASSERT_EQ(starpu_init(&conf), 0);
    std::vector<double> a{2, 0, 0, 4};
    std::vector<double> b{6, 8};
    gesv(Runtime({.tile_width = 1}), view(a.data(), 2, 2, 2), view(b.data(), 2, 1, 2));
    EXPECT_THAT(b, testing::ElementsAre(3, 2));
    EXPECT_THAT([] { Runtime({.cpus = 1}); }, throws_saying("cannot be chosen"));
    std::atomic<int> answers = 0;
    starpu_execute_on_each_worker([](void* count) { ++*static_cast<std::atomic<int>*>(count); },
                                  &answers, STARPU_CPU);
    EXPECT_EQ(answers, 2);
    starpu_shutdown();
    unsetenv("STARPU_PERF_MODEL_DIR");
}

}  // namespace
}  // namespace inlay::test
