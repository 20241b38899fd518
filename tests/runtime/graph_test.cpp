#include "algorithms/common/movement.hpp"
#include "algorithms/lu/lu.hpp"
#include "codelets/entrywise/scale.hpp"
#include "runtime/starpu/workers.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/spread.hpp"

namespace inlay::test {
namespace {

struct Failing {
    static constexpr const char* name = "failing";
    [[nodiscard]] static Cost cost(Shape /*tile*/) { return {}; }
    static void cpu(Block<double> /*tile*/) { throw std::runtime_error("as planned"); }
    static void cuda(gpu::Stream& /*stream*/, Block<double> tile) { cpu(tile); }
};

void expect_lu_to_work(const Tiling& tiling) {
    auto expected = Dense<double>::random({60, 60}, 1);
    const TiledMatrix<double> a = spread(expected, tiling);
    Graph graph(engine());
    factor_lu(graph, a);
    graph.wait();
    oracle::Reference<double>::getrf(expected.block());
    EXPECT_TRUE(close(gathered(a), expected, 1e-11));
}

TEST(GridGraph, AnErrorInMidGraphReachesEveryRankAndTheEngineGoesOn) {
    for (const PanelMethod panels : {PanelMethod::gathered, PanelMethod::spread}) {
        const WithPanelMethod method(panels);
        for (const ProcessGrid& grid : grids()) {
            const TiledMatrix<double> a = spread(Dense<double>::random({60, 60}, 1), {8, grid});
            Graph graph(engine());
            factor_lu(graph, a);
            graph.submit(Failing{}, readwrite(a.tile(a.row_strips().back(), a.col_strips()[3])));
            factor_lu(graph, a);
            EXPECT_THAT([&] { graph.wait(); }, throws_saying("a failing task failed: as planned"));
            expect_lu_to_work({8, grid});
        }
    }
}

TEST(Graph, AnAlgorithmsMistakeIsNotPassedOver) {
    using T = std::complex<double>;
    const TiledMatrix<T> a = spread(Dense<T>({2, 2}), {});
    EXPECT_THROW(static_cast<void>(a.adjoint().only_tile()), std::logic_error);
    Graph graph(engine());
    const Tile<T> elsewhere = graph.temporary<T>(1, {2, 2}, Layout::column_major);
    EXPECT_THROW(
        graph.submit(codelets::Copy<T>::all_of({2, 2}), read(elsewhere), write(a.only_tile())),
        std::logic_error);
}

TEST(GridGraph, ATileLargerThanAMessageArrivesWhole) {
    const auto dense = Dense<double>::random({40000, 3}, 2);
    ASSERT_GT(dense.rows() * sizeof(double), engine().options().largest_message);
    const TiledMatrix<double> a = spread(dense, {40000, ProcessGrid(0)});
    const TiledMatrix<double> b =
        spread(Dense<double>(dense.shape()), {40000, ProcessGrid(world().size() - 1)});
    Graph graph(engine());
    collect_into(graph, a, a.all_rows(), a.all_cols(),
                 b.tile(b.row_strips()[0], b.col_strips()[0]));
    graph.wait();
    EXPECT_TRUE(close(gathered(b), dense));
}

TEST(GridGraph, ABroadcastInPiecesReachesEveryRank) {
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
        const auto dense = Dense<double>::random({301, 200}, 3);
        const TiledMatrix<double> a = spread(
            dense, {.block = 301, .grid = ProcessGrid(world().size() - 1), .layout = layout});
        Graph graph(engine());
        const Tile<double> mine =
            fetch(graph, a, Range{1, 301}, Range{2, 199}, grids().front().ranks());
        Index right = 0;
        graph.on_host(read(mine), [&](Block<const double> block) {
            block.for_each(
                [&](Index i, Index j) { right += Index(block(i, j) == dense(i + 1, j + 2)); });
        });
        graph.wait();
        EXPECT_EQ(right, 300 * 197);
    }
}

TEST(GridGraph, AnErrorOnOneRankIsNamedOnAll) {
    const auto step = [] {
        if (world().rank() == world().size() - 1) throw std::bad_alloc();
    };
    EXPECT_THAT([&] { world().agree(step); }, throws_saying("out of host memory"));
}

TEST(Graph, TemporariesStayWithinTheWindow) {
    Graph graph(engine());
    const auto tile_bytes = Index(Buffer::bytes_for({100, 100}, sizeof(double)));
    const auto room = graph.with_workspace(3 * tile_bytes);
    for (int i = 0; i < 200; ++i) {
        graph.submit(codelets::Scale<double>{0},
                     write(graph.temporary<double>(0, {100, 100}, Layout::row_major)));
        ASSERT_LE(graph.sequence()->counts().temporary_bytes, 3 * tile_bytes);
    }
    graph.wait();
    EXPECT_EQ(graph.sequence()->counts().temporary_bytes, 0);
}

TEST(Engine, ASecondOneIsRefused) {
    engine();
    EXPECT_THAT([] { Engine(engine_options(), {}); }, throws_saying("already running"));
    expect_lu_to_work({});
}

TEST(GridEngine, ImpossibleRequestsAreNamed) {
    stop_engine();
    const auto starting = [](auto change) {
        EngineOptions options = engine_options();
        change(options);
        return [options] { Engine(options, world()); };
    };
    EXPECT_THAT(starting([](auto& options) { options.scheduler = "fastest"; }),
                throws_saying("dmdas"));
    EXPECT_THAT(starting([](auto& options) { options.resources.gpus = 99; }),
                throws_saying("99 GPUs were asked for"));
    EXPECT_THAT(
        starting([](auto& options) { options.resources.cpus = options.resources.gpus = 0; }),
        throws_saying("nothing to compute on"));
    expect_lu_to_work({8, grids().front()});
}

}  // namespace
}  // namespace inlay::test
