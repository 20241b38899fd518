#include <set>

#include "algorithms/qr/qr.hpp"
#include "drivers/common/hpl_system.hpp"
#include "interfaces/memory/pinning.hpp"
#include "runtime/starpu/workers.hpp"
#include "tests/support/algebra.hpp"
#include "tests/support/spread.hpp"

namespace inlay::test {
namespace {

TEST(Pinning, JoinsTheAddressRangesThatShareAPage) {
    const Index page = sysconf(_SC_PAGESIZE);
    const auto pages = detail::pages_of(
        {{9 * page + 8, 8, 8, 1}, {page + 8, 8, page, 2}, {}, {2 * page + 64, page, page, 1}});
    EXPECT_THAT(pages, testing::ElementsAre(detail::AddressRange{page, 3 * page, 3 * page, 1},
                                            detail::AddressRange{9 * page, page, page, 1}));
}

TEST(GridGroups, QrIsTheSameAsWithoutThem) {
    for_all([] {
        const auto dense =
            Dense<double>::random({between(1, 60), between(1, 60)}, between(0, 1000));
        Tiling tiling = Tiling::any(9);
        tiling.blocks_per_strip = Axis::all_blocks;
        const auto factors = [&](Index columns_held) {
            const TiledMatrix<double> a = spread(dense, tiling);
            const auto cache =
                std::make_shared<DeviceCache>(columns_held * dense.rows() * sizeof(double));
            Graph graph(engine(), {.cache = cache, .ranks_compare_caches = true});
            Qr<double>::factor(graph, a, {}, nullptr);
            graph.wait();
            return gathered(a);
        };
        must(close(factors(between(1, 8) * tiling.block), factors(1000), 1e-10));
    });
}

class GpuCapped : public NeedsGpu {
protected:
    static constexpr std::size_t cap = 64 << 20;
    static constexpr Index order = 4000;

    static Runtime start(const Communicator& ranks = {}) {
        stop_engine();
        EngineOptions options = engine_options();
        options.resources = {.cpus = 2, .gpus = 1, .gpu_memory = cap};
        return Runtime(detail::Session::start(options, ranks));
    }
};

TEST_F(GpuCapped, HplPasses) {
    const Runtime capped = start();
    Engine& own = capped.session()->engine;
    const driver::Machine machine = driver::survey(own);
    const driver::Problem problem = driver::lay_out(order, {}, machine);
    ASSERT_TRUE(problem.beyond_gpu && !problem.shortage(machine));
    driver::HplSystem system(own, problem);
    EXPECT_LE(system.solve().ranks.front().peak_gpu_bytes, cap);
    EXPECT_TRUE(system.check().passes(16));
}

class GridCapped : public GpuCapped {
protected:
    void SetUp() override {
        if (engine_options().resources.gpus == 0) GTEST_SKIP() << "there is no GPU worker";
    }

    const Index n = Index(3000 * std::sqrt(world().size()));  // a share is just above the cap
    const std::set<int> process_rows{1, world().size() % 2 == 0 ? 2 : 1};
};

TEST_F(GridCapped, HplPassesOnOneProcessRowAndOnTwo) {
    const Runtime capped = start(world());
    Engine& own = capped.session()->engine;
    const driver::Machine machine = driver::survey(own);
    for (const int rows : process_rows) {
        const GridSize grid{rows, world().size() / rows};
        const driver::Problem problem =
            driver::lay_out(n, {grid, Layout::row_major, {}, {}}, machine);
        ASSERT_TRUE(problem.beyond_gpu && !problem.shortage(machine));
        driver::HplSystem system(own, problem);
        for (const driver::RankWork& rank : system.solve().ranks)
            EXPECT_LE(rank.peak_gpu_bytes, cap);
        EXPECT_TRUE(system.check().passes(16));
    }
}

TEST_F(GridCapped, ADistributedSolveUndoesAProduct) {
    const Runtime capped = start(world());
    for (const int rows : process_rows) {
        const BlockCyclic blocks{96, 96, rows, world().size() / rows};
        const auto a = distributed<double>(capped, n, n, blocks);
        const auto b = distributed<double>(capped, n, 1, blocks);
        const auto x = distributed<double>(capped, n, 1, blocks);
        fill_random<double>(capped, a, Random::normal(1));
        fill_random<double>(capped, b, Random::normal(2));
        copy<double>(capped, b, x);
        EXPECT_FALSE(gesv<double>(capped, a, x).singular());
        fill_random<double>(capped, a, Random::normal(1));
        gemm<double>(capped, -1, a, x, 1, b);
        EXPECT_LT(norm<double>(capped, Norm::max, b), 1e-7);
    }
}

Matrix<double> whole(Dense<double>& dense) {
    return view(dense.block().data, dense.rows(), dense.cols(), dense.block().ld);
}

TEST_F(GpuCapped, ASolveUndoesAProduct) {
    const Runtime capped = start();
    auto a = Dense<double>::random({order, order}, 1);
    auto x = Dense<double>::random({order, 1500}, 2);
    Dense<double> b(x.shape(), not_a_number);
    auto product = async::gemm(capped, 1, whole(a), whole(x), 0, whole(b));
    EXPECT_FALSE(gesv(capped, whole(a), whole(b)).singular());
    product.get();
    EXPECT_TRUE(close(b, x, 1e-7));
    EXPECT_EQ(gpu::locate(a.block().data).kind, gpu::Address::Kind::pageable);
}

TEST_F(GpuCapped, OperandsThatOnlyJustFitDoNotHang) {
    stop_engine();
    // The largest task needs 40.07 MiB.
    const Runtime tight({.cpus = 0, .gpus = 1, .gpu_memory = 41 << 20, .tile_width = 512});
    constexpr Index n = 4097;
    auto a = mirrored(Triangle::lower, true, Dense<double>::random({n, n}, 1));
    auto b = Dense<double>::random({n, 600}, 2);
    Dense<double> c(b.shape(), not_a_number);
    symm(tight, Side::left, Triangle::lower, 1, whole(a), whole(b), 0, whole(c));
    EXPECT_TRUE(close(c, product(a, b), 1e-12));
    EXPECT_LE(tight.session()->engine.pool(0).usage().peak_held, 41U << 20);
}

TEST_F(GpuCapped, KernelsWorkOverTheBusWhereNothingCanLeave) {
    const Runtime capped = start();
    MemoryPool& pool = capped.session()->engine.pool(0);
    void* const kept = pool.allocate(cap);
    constexpr Index n = 1500;
    const auto given = mirrored(Triangle::lower, true, Dense<double>::tame(n, 1));
    const auto x = Dense<double>::random({n, 2}, 2);
    for (const bool definite : {false, true}) {
        auto a = given;
        auto b = product(given, x);
        definite ? void(posv(capped, Triangle::lower, whole(a), whole(b)))
                 : void(gesv(capped, whole(a), whole(b)));
        EXPECT_TRUE(close(b, x, 1e-10));
    }
    EXPECT_GT(capped.session()->engine.workers().activity().gpu_tasks, 0);
    pool.release(kept);
}

TEST_F(GpuCapped, CholeskyQrAndTheInverseSolveTheSameSystem) {
    const Runtime capped = start();
    const auto given = mirrored(Triangle::lower, true, Dense<double>::tame(order, 1));
    const auto x = Dense<double>::random({order, 2}, 2);
    for (int method = 0; method < 4; ++method) {
        auto a = given;
        auto b = product(given, x);
        if (method < 2) posv(capped, Triangle(method), whole(a), whole(b));
        if (method == 2) gels(capped, whole(a), whole(b));
        if (method == 3) {
            std::vector<Index> pivots(order);
            getrf(capped, whole(a), pivots);
            getri(capped, whole(a), pivots);
            b = product(a, b);
        }
        EXPECT_TRUE(close(b, x, 1e-13)) << method;
    }
}

}  // namespace
}  // namespace inlay::test
