#include <set>

#include "algorithms/cholesky/cholesky.hpp"
#include "algorithms/common/out_of_core.hpp"
#include "algorithms/qr/qr.hpp"
#include "drivers/common/hpl_system.hpp"
#include "runtime/starpu/workers.hpp"
#include "tests/support/algebra.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/spread.hpp"

namespace inlay::test {
namespace {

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

TEST(GridGroups, CholeskyIsTheSameAsWithoutThem) {
    for_all([] {
        const Index n = between(1, 60);
        const auto dense = Dense<double>::tame(n, between(0, 1000));
        const Tiling tiling = Tiling::any(9);
        const PanelWidth width = either() ? PanelWidth(between(1, 9)) : std::nullopt;
        const auto factor = [&](Index columns_held) {
            const TiledMatrix<double> a = spread(dense, tiling);
            const auto cache = std::make_shared<DeviceCache>(columns_held * n * sizeof(double));
            Graph graph(engine(), {.cache = cache, .ranks_compare_caches = true});
            factor_cholesky(graph, a, Updates::exact, width);
            graph.wait();
            return gathered(a);
        };
        must(close(factor(between(1, 8) * tiling.block), factor(1000), 1e-12));
    });
}

TEST(GridGroups, OfATriangleGrowAsItsColumnsShorten) {
    const Index ranks = world().size();
    const Index n = 32 * ranks;
    const Tiling tiling{
        .block = 1, .grid = {1, int(ranks), Layout::row_major}, .blocks_per_strip = 1};
    const TiledMatrix<double> a(engine(), tiling.of({n, n}), Layout::column_major);
    // The cache gets five sixths: nine whole columns, of which three are in transit.
    const auto cache = std::make_shared<DeviceCache>(11 * n * sizeof(double));
    Graph graph(engine(), {.cache = cache, .ranks_compare_caches = true});
    if (graph.cache_room().value().gpus > 1) GTEST_SKIP() << "the counts are for one GPU";
    const std::vector<Range> groups = OutOfCore(graph, a, a.col_blocks()).groups();
    ASSERT_EQ(groups.size(), 3U);
    EXPECT_GE(groups[2].size(), 20 * ranks);
    EXPECT_GE(groups[1].size(), 6 * ranks);
}

/// Small matrices beyond a GPU that is smaller still.
class GridStagedBeyondGpu : public testing::Test {
protected:
    void SetUp() override {
        if (engine_options().resources.gpus == 0) GTEST_SKIP() << "there is no GPU worker";
        stop_engine();
        EngineOptions options = engine_options();
        options.resources.gpu_memory = cap;
        capped.emplace(detail::Session::start(options, world(), width));
        capped->session()->least_staged_bytes = 1;
        n = Index(360 * std::sqrt(world().size() * capped->gpu_count()));
    }

    Matrix<double> filled(Index cols, const std::function<double(Index, Index)>& entry) {
        const auto a = distributed<double>(*capped, n, cols, {width, width, 1, world().size()});
        for_each_entry(a, [&](Index i, Index j, double& here) { here = entry(i, j); });
        return a;
    }
    static void for_each_entry(const Matrix<double>& a, const auto& visit) {
        const auto [rows, cols] = local_indices(a.untyped(), world().rank());
        const Block<double> local{a.data(), std::ssize(rows), std::ssize(cols), a.ld()};
        local.for_each([&](Index i, Index j) { visit(rows[i], cols[j], local(i, j)); });
    }
    static Index wrong_in(const Matrix<double>& a,
                          const std::function<double(Index, Index)>& wanted) {
        Index wrong = 0;
        for_each_entry(a, [&](Index i, Index j, double got) {
            wrong += Index(!(std::abs(got - wanted(i, j)) < 1e-6));
        });
        return wrong;
    }
    /// Its LU and Cholesky factors are triangles of ones.
    static double stairs(Index i, Index j) { return double(std::min(i, j) + 1); }

    static constexpr std::size_t cap = 512 << 10;
    static constexpr Index width = 16;
    std::optional<Runtime> capped;
    Index n = 0;
};

TEST_F(GridStagedBeyondGpu, CholeskyWritesOnlyItsTriangleAndMakesNoCopyOnTheHost) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
        const auto a = filled(n, stairs);
        MemoryPool& host = capped->session()->engine.pool(no_gpu);
        host.take_peak_used();
        EXPECT_TRUE(potrf(*capped, triangle, a).positive_definite());
        const auto factor = [&](Index i, Index j) {
            return (triangle == Triangle::lower ? i >= j : i <= j) ? 1 : stairs(i, j);
        };
        EXPECT_EQ(wrong_in(a, factor), 0);
        if (world().size() > 1) continue;  // messages pass through the host too
        EXPECT_LT(host.take_peak_used(), n * n * sizeof(double) / 2);
    }
}

TEST_F(GridStagedBeyondGpu, QueuedCallsFollowOneAnother) {
    const auto a = filled(n, [](Index, Index) { return 0; });
    const auto b = filled(20, [](Index, Index) { return not_a_number; });
    auto filling = async::fill<double>(*capped, a, stairs);
    auto copying = async::copy<double>(*capped, a.sub({0, n}, {0, 20}), b);
    auto solve = async::gesv<double>(*capped, a, b);
    EXPECT_EQ(norm<double>(*capped, Norm::max, a), 1);
    filling.get();
    copying.get();
    EXPECT_FALSE(solve.get().singular());
    EXPECT_EQ(wrong_in(a, [](Index, Index) { return 1; }), 0);
    EXPECT_EQ(wrong_in(b, [](Index i, Index j) { return i == j ? 1 : 0; }), 0);
}

TEST_F(GridStagedBeyondGpu, AnIndefiniteSystemKeepsToTheCoresOrIsRefused) {
    Dense<double> a(Shape{n, n});
    a.for_each([&](Index i, Index j) { a(i, j) = i >= j ? stairs(i, j) : not_a_number; });
    const Dense<double> given({n, 1}, 1);
    Placed<double> matrix(a, std::nullopt, false, false);
    Placed<double> b(given, std::nullopt, false, false);
    const auto solve = [&] { return sysv(*capped, Triangle::lower, matrix.matrix(), b.matrix()); };
    if (capped->cpu_count() == 0) {
        EXPECT_THAT(solve, throws_saying("must fit one GPU"));
        EXPECT_TRUE(close(b.result(), given));
        return;
    }
    MemoryPool& host = capped->session()->engine.pool(no_gpu);
    host.take_peak_used();
    EXPECT_FALSE(solve().singular());
    EXPECT_LT(host.take_peak_used(), n * n * sizeof(double) / 2);
    EXPECT_TRUE(close(b.result(), top_left(identity<double>(n), {n, 1}), 1e-6));
}

class GpuCapped : public NeedsGpu {
protected:
    static constexpr std::size_t cap = 64 << 20;
    static constexpr Index order = 4000;

    static Runtime start(const Communicator& ranks = {}, std::size_t room = cap,
                         bool record = false) {
        stop_engine();
        EngineOptions options = engine_options();
        options.resources = {.cpus = 2, .gpus = 1, .gpu_memory = room};
        options.record = record;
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

// Without groups, each step would bring the trailing triangle to the GPU again.
TEST_F(GridCapped, CholeskyMovesItsTriangleOnlyAFewTimes) {
    const Runtime capped = start(world(), cap / 2, true);
    Engine& own = capped.session()->engine;
    const auto a = distributed<double>(capped, n, n, {128, 128, 1, world().size()});
    // Its factor is a triangle of ones.
    fill<double>(capped, a, [](Index i, Index j) { return double(std::min(i, j) + 1); });
    const auto traced = own.trace_this();
    EXPECT_TRUE(potrf(capped, Triangle::lower, a).positive_definite());
    const auto moved = own.timeline().moved;
    const double share = Shape{n, n}.entries() * sizeof(double) / world().size();
    // The ranks' panels for one another may pass through the host too.
    const double most = (2 + world().size()) * share;
    EXPECT_LT(moved.at({no_gpu, 0}), most);
    EXPECT_LT(moved.at({0, no_gpu}), most);

    const auto [rows, cols] = local_indices(a.untyped(), world().rank());
    const Block<double> local{a.data(), std::ssize(rows), std::ssize(cols), a.ld()};
    Index wrong = 0;
    local.for_each([&](Index i, Index j) {
        wrong += Index(local(i, j) != double(rows[i] < cols[j] ? rows[i] + 1 : 1));
    });
    EXPECT_EQ(wrong, 0);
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

#ifdef INLAY_WITH_CUDA_RUNTIME
TEST_F(GpuCapped, ABatchKeepsToAQuarterOfIt) {
    const Runtime capped = start();
    constexpr Index n = 64;
    constexpr Index count = 700;
    const auto diagonals = [&](auto entry_of) {
        Dense<double> all({n, n * count}, 0);
        for (Index col = 0; col < all.cols(); ++col) all(col % n, col) = entry_of(col / n + 1);
        return all;
    };
    OnGpu<double> a(diagonals([](Index item) { return double(item); }));
    const OnGpu<Index> list(Dense<Index>({n * count, 1}, 0));
    const std::span pivots(list.block().data, n * count);
    const auto items = batch(view(a.block().data, n, n, a.block().ld), count, n * a.block().ld);
    getrf(capped, items, pivots);
    MemoryPool& pool = capped.session()->engine.pool(0);
    pool.take_peak_used();
    getri(capped, items, pivots);
    EXPECT_LT(pool.take_peak_used(), cap / 4 + (1 << 20));
    EXPECT_TRUE(close(a.fetched(), diagonals([](Index item) { return 1 / double(item); }), 1e-15));
}
#endif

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
