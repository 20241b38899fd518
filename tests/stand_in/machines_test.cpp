// What the runtime does on GPUs that CI does not have: many, faulty, old or full ones.

#include <gmock/gmock.h>
#include <mpi.h>

#include <atomic>
#include <deque>
#include <numeric>
#include <random>

#include "inlay/graph.hpp"
#include "inlay/inlay.hpp"
#include "interfaces/call/session.hpp"
#include "runtime/gpu/cuda_stream.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/machine/scoped_environment.hpp"
#include "tests/stand_in/ledger.hpp"
#include "tests/stand_in/stand_in.hpp"

namespace inlay::test {
namespace {

using stand_in::install;
using stand_in::record;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using Kind = gpu::Address::Kind;

constexpr std::size_t mebibyte = 1 << 20;

TEST(ManyGpus, ThoseThatStarpuHasNoRoomForAreReported) {
    install({.gpus = 9});
    const gpu::Inventory found = gpu::inventory(8);
    EXPECT_EQ(found.devices.size(), 8U);
    EXPECT_THAT(found.problem, testing::ContainsRegex("1 of the 9 visible GPUs cannot be used"));
}

TEST(ManyGpus, ARankOpensOnlyItsOwnAndWaitsForEachOnesDefaultStream) {
    install({.gpus = 9, .streams_are_busy = true});
    const gpu::Inventory found = gpu::inventory();
    for (const int own : {2, 3}) gpu::open(found.devices[own]);
    const MemoryPool::Source memory = gpu::memory_source(found.devices[3]);
    memory.release(memory.allocate(8), 8);
    double entry = 0;
    EXPECT_TRUE(gpu::pin(&entry, sizeof entry));
    gpu::unpin(&entry);
    gpu::mark(nullptr, {3})();
    EXPECT_THAT(record().marked, ElementsAre(Pair(2, 1), Pair(3, 1)));
    EXPECT_THAT(record().awaited, ElementsAre(Pair(2, 1), Pair(3, 1)));
    EXPECT_THAT(record().with_context, ElementsAre(2, 3));
    int current = -1;
    cudaGetDevice(&current);
    EXPECT_EQ(current, 0);
}

TEST(ManyGpus, ACallersStreamIsAwaitedOnAnOlderDriverToo) {
    for (const bool new_driver : {true, false}) {
        for (const int device : {0, 2, 3}) {
            install({.gpus = 9, .knows_a_streams_gpu = new_driver, .streams_are_busy = true});
            gpu::open(gpu::inventory().devices[2]);
            gpu::Owned<cudaStream_t, cudaStreamDestroy> stream;
            gpu::on_device(device, [&] { stream.reset(gpu::make_stream(true)); });
            gpu::mark(stream.get(), {3})();
            EXPECT_THAT(record().awaited, ElementsAre(Pair(device, 1)));
        }
    }
}

/// A square matrix in one of CUDA's kinds of memory, with the same value in all its entries.
class Square {
public:
    Square(Index order, double value, Kind kind = Kind::pinned, Index ld = 0)
        : block_{nullptr, order, order, std::max(order, ld)} {
        const std::size_t bytes = block_.ld * order * sizeof(double);
        void* data = nullptr;
        kind == Kind::pinned    ? cudaHostAlloc(&data, bytes, 0)
        : kind == Kind::managed ? cudaMallocManaged(&data, bytes)
                                : cudaMalloc(&data, bytes);
        memory_.reset(data);
        block_.data = static_cast<double*>(data);
        stand_in::with_all_memory([&] {
            for (Index col = 0; col < order; ++col) std::fill_n(&block_(0, col), order, value);
        });
    }
    [[nodiscard]] Matrix<double> matrix() const {
        return view(block_.data, block_.rows, block_.cols, block_.ld);
    }
    [[nodiscard]] Tiles<double> tiles(TaskGraph& graph, Index size = 0) const {
        return graph.tiles(matrix(), size > 0 ? size : block_.rows);
    }
    [[nodiscard]] bool is_all(double value) const { return has_triangles(value, value); }
    /// The lower one has the diagonal.
    [[nodiscard]] bool has_triangles(double lower, double upper) const {
        bool all = true;
        stand_in::with_all_memory([&] {
            block_.for_each([&](Index row, Index col) {
                all = all && block_(row, col) == (row >= col ? lower : upper);
            });
        });
        return all;
    }

private:
    gpu::Owned<void*, cudaFree> memory_;
    Block<double> block_;
};

std::atomic<int> tasks_over_the_bus = 0;

/// Adds the last entry of one tile to all of another, on a core.
struct AddOnCore {
    static constexpr const char* name = "add_on_core";
    [[nodiscard]] static Cost cost(Shape /*from*/, Shape to) { return {.flops = to.entries()}; }
    static void cpu(Block<const double> from, Block<double> to) {
        const double term = from(from.rows - 1, from.cols - 1);
        to.for_each([&](Index row, Index col) { to(row, col) += term; });
    }
};

struct Add : AddOnCore {
    static constexpr const char* name = "add";
    static void cpu(Block<const double> from, Block<double> to) {
        if (gpu::locate(from.data).kind == Kind::pinned ||
            gpu::locate(to.data).kind == Kind::pinned)
            ++tasks_over_the_bus;
        AddOnCore::cpu(from, to);
    }
    static void cuda(gpu::Stream& /*stream*/, Block<const double> /*from*/, Block<double> /*to*/) {
        ADD_FAILURE() << "the stand-in runs CPU bodies only";
    }
};

template <class Codelet = Add>
Future<> add(const Runtime& runtime, const Square& from, const Square& to, Index tile = 0) {
    TaskGraph graph(runtime);
    const Tiles<double> sources = from.tiles(graph, tile);
    const Tiles<double> targets = to.tiles(graph, tile);
    for (Index col = 0; col < targets.cols(); ++col) {
        for (Index row = 0; row < targets.rows(); ++row)
            graph.submit(Codelet{}, read(sources(row, col)), readwrite(targets(row, col)));
    }
    return graph.start();
}

class OddGpu : public testing::Test {
protected:
    Runtime start(Options options, const stand_in::Machine& machine = {}) {
        install(machine);
        options.notify = [this](const std::string& text) {
            if (text.find("GPU") != std::string::npos) notices.push_back(text);
        };
        Runtime runtime(options);
        install(machine);
        held_at_start_ = record().held[0];
        tasks_over_the_bus = 0;
        return runtime;
    }
    [[nodiscard]] std::size_t held() const { return record().held[0] - held_at_start_; }
    [[nodiscard]] std::size_t peak_held() const { return record().peak_held[0] - held_at_start_; }

    std::vector<std::string> notices;

private:
    std::size_t held_at_start_ = 0;
};

TEST_F(OddGpu, GapsNeitherKeepATaskOutNorLiftTheLimit) {
    for (const char* policy : {"", "dmdas"}) {
        const Runtime runtime =
            start({.cpus = 0, .gpus = 1, .gpu_memory = 40 * mebibyte, .scheduler = policy});
        add(runtime, Square(8, 1), Square(8, 1)).get();  // it leaves a slab of 32 MiB
        const Square a(1490, 1);                         // 17 MiB
        const Square b(1490, 2);
        add(runtime, a, b).get();
        EXPECT_TRUE(b.is_all(3));
        EXPECT_LE(peak_held(), 40 * mebibyte);
    }
}

// The tasks change all of their copies, so any entry that comes back shows.
TEST_F(OddGpu, OnlyTheWrittenTriangleComesBackFromAnotherMemory) {
    const Runtime runtime = start({.cpus = 1, .gpus = 1});
    Engine& engine = runtime.session()->engine;
    for (const Kind kind : {Kind::pinned, Kind::device}) {
        const Square a(37, 1, kind, 40);
        detail::Argument argument{"A", a.matrix().untyped(), Mode::readwrite};
        argument.resolve(engine);
        const inlay::Tiling tiling{.tile = {24, 10}, .written = Triangle::lower};
        detail::Registration tiles(engine, argument, tiling, std::nullopt);
        tiles.note_write(argument.view, tiling);
        Graph graph(engine, {.placement = kind == Kind::pinned ? Placement::on_gpu(0)
                                                               : Placement::on_cores()});
        TiledMatrix<double>(tiles.store())
            .for_each_local_tile([&](const Tile<double>& tile, const Strip&, const Strip&) {
                graph.submit(Add{}, read(tile), readwrite(tile));
            });
        graph.wait();
        tiles.write_back(engine);
        EXPECT_TRUE(a.has_triangles(2, 1));
    }
}

TEST_F(OddGpu, ATaskRunsThoughWhatCannotLeaveFillsTheGpu) {
    const Runtime runtime = start({.cpus = 0, .gpus = 1, .gpu_memory = 4 * mebibyte});
    MemoryPool& pool = runtime.session()->engine.pool(0);
    void* const kept = pool.allocate(3 * mebibyte);  // as Python's factors are
    const Square a(400, 1);
    const Square b(400, 2);
    add(runtime, a, b).get();
    EXPECT_TRUE(b.is_all(3));
    EXPECT_LE(peak_held(), 4 * mebibyte);
    pool.release(kept);
    add(runtime, a, b).get();
    EXPECT_EQ(tasks_over_the_bus, 1);
}

TEST_F(OddGpu, CallsThatEachNearlyFillTheGpuAllEndWithinTheLimit) {
    constexpr std::size_t limit = 256 << 10;
    const auto count = std::size_t(number_in_environment("INLAY_TEST_CALLS", 40));
    for (const char* policy : {"", "dmdas", "darts"}) {
        const Runtime runtime =
            start({.cpus = 0, .gpus = 1, .gpu_memory = limit, .scheduler = policy});
        std::minstd_rand random(1);
        std::deque<Square> squares;
        std::vector<double> values(12, 1);
        while (squares.size() < values.size()) squares.emplace_back(30 + random() % 95, 1);
        std::vector<Future<>> calls;
        while (calls.size() < count) {
            const std::size_t from = random() % values.size();
            const std::size_t to = (from + 1 + random() % (values.size() - 1)) % values.size();
            calls.push_back(add(runtime, squares[from], squares[to]));
            values[to] += values[from];
        }
        for (Future<>& call : calls) call.get();
        for (std::size_t i = 0; i < values.size(); ++i) EXPECT_TRUE(squares[i].is_all(values[i]));
        EXPECT_LE(peak_held(), limit);
    }
}

TEST_F(OddGpu, NoTaskWorksOverTheBusWhereEvictionMakesRoom) {
    for (const char* policy : {"", "dmdas"}) {
        const Runtime runtime =
            start({.cpus = 0, .gpus = 1, .gpu_memory = mebibyte, .scheduler = policy});
        const Square a(600, 1);
        const Square b(600, 2);
        add(runtime, a, b, 50).get();
        EXPECT_TRUE(b.is_all(3));
        EXPECT_EQ(tasks_over_the_bus, 0);
    }
}

TEST_F(OddGpu, IdleMemoryGoesBackButForWhatShortCallsNeed) {
    const Runtime runtime = start({.cpus = 0, .gpus = 1});
    const Square pinned(10, 1);
    std::vector<double> pageable(100);
    const auto add_to_pageable = [&] {
        TaskGraph graph(runtime);
        graph.submit(Add{}, read(pinned.tiles(graph)(0, 0)),
                     readwrite(graph.tiles(view(pageable.data(), 10, 10, 10), 10)(0, 0)));
        graph.run();
    };
    for (int call = 0; call < 3; ++call) add_to_pageable();
    EXPECT_EQ(record().allocations, 1U);

    const Square other(10, 0);
    Future<> under_way = add(runtime, pinned, other);
    ASSERT_TRUE(runtime.session()->engine.pool(0).reserve(2000 * mebibyte));  // as a large one does
    add_to_pageable();
    EXPECT_GE(held(), 2000 * mebibyte);
    under_way.get();
    EXPECT_LE(held(), 512 * mebibyte);
}

TEST_F(OddGpu, OneThatCannotLoadTheKernelsIsLeftOut) {
    {
        const Runtime runtime = start({.cpus = 0}, {.without_kernels = {0}});
        EXPECT_EQ(runtime.gpu_count(), 1);
        EXPECT_THAT(notices, Contains(testing::ContainsRegex("GPU 0 .* cannot be used.*kernels")));
    }
    EXPECT_EQ(start({.cpus = 1}, {.without_kernels = {0, 1}}).gpu_count(), 0);
    EXPECT_THAT([&] { start({.gpus = 2}, {.without_kernels = {1}}); },
                testing::ThrowsMessage<Error>(HasSubstr("kernels")));
}

TEST_F(OddGpu, OnlyHopperHasASecondPathOfEmulation) {
    const auto paths_on = [&](int compute_capability) {
        const Runtime runtime =
            start({.cpus = 0, .gpus = 1}, {.compute_capability = compute_capability});
        return Emulation::on(runtime.session()->engine, 0)->paths();
    };
    EXPECT_THAT(paths_on(8), ElementsAre(EmulationPath::portable));
    EXPECT_THAT(paths_on(9), ElementsAre(EmulationPath::portable, EmulationPath::hopper));
    const ScopedEnvironment forced(
        std::map<std::string, std::string>{{"INLAY_EMULATION", "portable"}});
    EXPECT_THAT(paths_on(9), ElementsAre(EmulationPath::portable));
}

TEST_F(OddGpu, EmulationBorrowsOnlyWhatTheTilesLeave) {
    const Runtime runtime =
        start({.cpus = 0, .gpus = 1, .gpu_memory = 40 * mebibyte}, {.compute_capability = 9});
    Engine& engine = runtime.session()->engine;
    const auto emulation = Emulation::on(engine, 30 * mebibyte);
    ASSERT_NE(emulation, nullptr);
    auto first = emulation->borrow(0, 6 * mebibyte);
    EXPECT_EQ(gpu::locate(first.get()).kind, Kind::device);
    EXPECT_EQ(emulation->borrow(0, 6 * mebibyte), nullptr);
    first.reset();
    EXPECT_NE(emulation->borrow(0, 6 * mebibyte), nullptr);
    EXPECT_EQ(engine.pool(0).usage().used, 0U);
}

Square square_on(int device, Index order, double value) {
    std::optional<Square> made;
    gpu::on_device(device, [&] { made.emplace(order, value, Kind::device); });
    return std::move(made).value();
}

TEST_F(OddGpu, ALinkThatLosesDataIsNamedAndGoneAround) {
    using Links = std::set<std::pair<int, int>>;
    for (const Links& lossy : {Links{}, Links{{0, 1}}, Links{{1, 0}}}) {
        notices.clear();
        const Runtime runtime = start({.cpus = 0, .gpus = 2}, {.lossy_links = lossy});
        const Square a = square_on(0, 1500, 1);  // more than is relayed at once
        const Square b = square_on(1, 1500, 2);
        add(runtime, a, b, 1000).get();
        add(runtime, b, a).get();
        EXPECT_TRUE(b.is_all(3) && a.is_all(4));
        EXPECT_EQ(record().bytes_between_gpus > 0, lossy.empty());
        EXPECT_EQ(std::ranges::count_if(notices, testing::Matches(HasSubstr("GPU 0 and GPU 1"))),
                  lossy.empty() ? 0 : 1);
    }
}

TEST_F(OddGpu, CoresNeverTouchManagedMemoryWhereTheyMayNot) {
    for (const bool shared : {true, false}) {
        const Runtime runtime =
            start({.cpus = 1, .gpus = 1}, {.cores_share_managed_memory = shared});
        const Square a(100, 1, Kind::managed);
        const Square b(100, 2, Kind::managed);
        add<AddOnCore>(runtime, a, b, 50).get();
        add(runtime, b, a, 50).get();
        EXPECT_TRUE(b.is_all(3) && a.is_all(4));
    }
}

TEST_F(OddGpu, PivotsThatCoresMayNotTouchAreRefused) {
    const Runtime runtime = start({.cpus = 1, .gpus = 1}, {.cores_share_managed_memory = false});
    const Square a(4, 1);
    const Square managed(4, 0, Kind::managed);
    const std::span pivots(static_cast<Index*>(managed.matrix().untyped().data), 4);
    EXPECT_THAT([&] { getrf(runtime, a.matrix(), pivots); },
                testing::ThrowsMessage<Error>(HasSubstr("must be in host memory")));
}

constexpr Index wide_ld = (Index{1} << 28) + 1;  // its columns are over 2 GiB apart

TEST_F(OddGpu, ATileMovesThoughItsPitchIsBeyondCudas) {
    const Runtime runtime = start({.cpus = 1, .gpus = 1});
    const Square on_host(3, 1, Kind::pinned, wide_ld);
    const Square on_gpu(3, 2, Kind::device, wide_ld);
    add<AddOnCore>(runtime, on_host, on_gpu).get();
    EXPECT_TRUE(on_gpu.is_all(3));
}

TEST_F(OddGpu, AStreamCopiesAndClearsLinesOfAnyPitch) {
    install({});
    const Square wide(2, 1, Kind::device, wide_ld);
    void* const data = wide.matrix().untyped().data;
    constexpr std::size_t width = 2 * sizeof(double);
    gpu::Stream stream(nullptr);
    std::array<double, 4> found{};
    gpu::copy_lines(stream, found.data(), width, data, wide_ld * sizeof(double), width, 2);
    gpu::wait_for(stream);
    EXPECT_THAT(found, testing::Each(1));
    gpu::clear(stream, data, wide_ld * sizeof(double), width, 2);
    gpu::wait_for(stream);
    EXPECT_TRUE(wide.is_all(0));
}

TEST_F(OddGpu, ATableMayChangeOnceItHasBeenUploaded) {
    install({.runs_late = true});
    gpu::Stream stream(nullptr);
    std::vector<int> table(100);
    std::vector<int> read_by_kernels(3);
    for (int turn = 0; turn < 3; ++turn) {
        std::ranges::fill(table, turn + 1);
        gpu::copy_lines(stream, &read_by_kernels[turn], sizeof(int), stream.upload(table) + 99,
                        sizeof(int), sizeof(int), 1);
    }
    std::ranges::fill(table, -1);
    gpu::wait_for(stream);
    EXPECT_THAT(read_by_kernels, ElementsAre(1, 2, 3));
}

using OddGpuRanks = OddGpu;

// The two ranks have a GPU each, and exchange 2 MiB.
TEST_F(OddGpuRanks, ALinkThatLosesDataIsNamedAndGoneAround) {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
    constexpr Index order = 512;
    for (const bool lossy : {false, true}) {
        stand_in::Machine machine;
        if (lossy) machine.lossy_links = {{1, 0}};
        const Runtime runtime =
            start({.cpus = 0, .gpus = 1, .communicator = MPI_Comm_c2f(MPI_COMM_WORLD)}, machine);
        ASSERT_EQ(runtime.rank_count(), 2);
        Engine& engine = runtime.session()->engine;
        const int own_gpu = engine.resources().gpus[0].device.id;
        const int peer = 1 - runtime.rank();
        const Square sent = square_on(own_gpu, order, 1 + runtime.rank());
        const Square received = square_on(own_gpu, order, 0);
        const auto tile_of = [&](const Square& square, int rank) {
            const Home home{square.matrix().untyped().data, order, 0};
            Tile<double> tile;
            tile.buffer = std::make_shared<Buffer>(Shape{order, order}, sizeof(double), home, 0);
            tile.window = {{0, order}, {0, order}};
            tile.rank = rank;
            return tile;
        };
        Graph graph(engine);
        for (const int from : {0, 1}) {
            const Tile<double> target = tile_of(received, 1 - from);
            graph.transmit(tile_of(sent, from), target);
            graph.write_back(target.buffer);
        }
        graph.wait();
        EXPECT_TRUE(received.is_all(1 + peer));
        EXPECT_EQ(record().bytes_between_gpus > 0, !lossy);
        EXPECT_EQ(std::ranges::count_if(notices, testing::Matches(HasSubstr("lose data"))),
                  lossy && runtime.rank() == 0 ? 1 : 0);
    }
    MPI_Finalize();
}

}  // namespace
}  // namespace inlay::test
