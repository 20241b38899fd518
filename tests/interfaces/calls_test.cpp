// What all routines share: checks, the order of asynchronous calls, threads and memory.

#include <malloc.h>

#include <set>
#include <thread>

#include "runtime/base/float_mode.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/placed.hpp"
#include "tests/support/spies.hpp"

namespace inlay::test {
namespace {

TEST(AddressRange, OverlapAndContainmentAreExact) {
    const auto bytes_of = [](const detail::AddressRange& addresses) {
        std::set<Index> bytes;
        for (Index i = 0; i < addresses.lines * addresses.length; ++i)
            bytes.insert(addresses.begin + i / addresses.length * addresses.pitch +
                         i % addresses.length);
        return bytes;
    };
    for_all([&] {
        for (int pair = 0; pair < 100; ++pair) {
            const detail::AddressRange a{between(0, 40), between(0, 4), between(4, 9),
                                         between(0, 6)};
            const detail::AddressRange b{between(0, 40), between(0, 4),
                                         either() ? a.pitch : between(4, 9), between(0, 6)};
            std::set<Index> both = bytes_of(a);
            both.merge(bytes_of(b));
            if (!a.empty() && !b.empty()) RC_ASSERT(a.contains(b) == (both == bytes_of(a)));
            RC_ASSERT(a.overlaps(b) ==
                      (std::ssize(both) < a.lines * a.length + b.lines * b.length));
        }
    });
}

TEST(GridCall, BadArgumentsAreNamedAndNothingIsWritten) {
    std::vector<double> x(64, 1);
    const auto at = [&](Index offset, Index rows, Index cols, Index ld) {
        return view(&x[offset], rows, cols, ld);
    };
    const auto multiplying = [](auto a, auto b, auto c) {
        return [=] { gemm(runtime(), 1, a, b, 0, c); };
    };
    const auto square = at(0, 2, 2, 2);
    EXPECT_THAT(multiplying(at(0, 2, 3, 2), square, at(9, 2, 2, 2)),
                throws_saying("gemm: A is 2 x 3 and B is 2 x 2"));
    EXPECT_THAT(multiplying(square, square, at(9, 2, 2, 1)),
                throws_saying("C has a leading dimension of 1"));
    EXPECT_THAT(multiplying(square, square, at(3, 2, 2, 2)),
                throws_saying("C is written, and overlaps A"));
    EXPECT_THAT(multiplying(square, square, at(9, -2, 2, 2)), throws_saying("C is -2 x 2"));
    EXPECT_THAT(multiplying(square, square, view<double>(nullptr, 2, 2, 2)), throws_saying("null"));
    EXPECT_THAT([&] { expand(runtime(), square, at(9, 2, 3, 2)); },
                throws_saying("A is 2 x 2 and B is 2 x 3"));
    EXPECT_THAT([&] { (void)square.sub({1, 3}, {0, 1}); }, throws_saying("not inside"));
    std::vector<Index> pivots{1, 3};
    EXPECT_THAT([&] { getrs(runtime(), Op::none, square, pivots, at(9, 2, 2, 2)); },
                throws_saying("pivots[1] is 3"));
    EXPECT_THAT([&] { getrf(runtime(), at(0, 3, 3, 3), pivots); },
                throws_saying("3 pivots, not 2"));
    EXPECT_THAT(x, testing::Each(1));
}

template <class Enum>
Enum numbered(int number) {
    return std::bit_cast<Enum>(number);
}

TEST(GridCall, AnEnumThatIsNoneOfItsValuesIsRefused) {
    const Runtime& on = runtime();
    auto first = Placed<double>::in_blocks(Dense<double>({2, 2}, 1.0), 2);
    auto second = Placed<double>::in_blocks(Dense<double>({2, 2}, 1.0), 2);
    use_tiles({});
    const Matrix<double> a = first.matrix();
    const Matrix<double> b = second.matrix();
    const std::array<Index, 2> pivots{1, 2};
    std::array<double, 12> x{};
    const auto items = [&](Index start) { return batch(view(&x[start], 1, 1, 1), 4, 1); };
    const auto refused = [](const std::string& type, const std::function<void()>& call) {
        EXPECT_THAT(call, throws_saying("7 is not a value of " + type));
    };
    refused("Triangle", [&] { potrf(on, numbered<Triangle>(7), a); });
    refused("Diagonal", [&] { trtri(on, Triangle::lower, numbered<Diagonal>(7), a); });
    refused("Side", [&] { trsm(on, numbered<Side>(7), Triangle::lower, Diagonal::unit, 1, a, b); });
    refused("Op", [&] { getrs(on, numbered<Op>(7), a, pivots, b); });
    refused("Op", [&] {
        double one = 1;
        CholeskyFactorization(on, Triangle::lower, view(&one, 1, 1, 1)).solve(b, numbered<Op>(7));
    });
    refused("Norm", [&] { norm(on, numbered<Norm>(7), a); });
    refused("Math", [&] { gemm(on, 1, a, a, 0, b, numbered<Math>(7)); });
    refused("Math", [&] { gemm(on, 1, items(0), items(4), 0, items(8), numbered<Math>(7)); });
    refused("Precision", [&] { gesv_mixed(on, a, b, numbered<Precision>(7)); });
    refused("Random::Kind", [&] { fill_random(on, a, {numbered<Random::Kind>(7)}); });
    const auto odd = view(x.data(), 2, 2, 2, numbered<Layout>(7));
    refused("Layout", [&] { fill_random(on, odd.transposed(), {}); });
    refused("Layout", [&] {
        distributed<double>(on, 2, 2, {1, 1, 1, world().size(), numbered<Layout>(7)});
    });
    refused("PanelMethod", [&] { on.set_panel_method(numbered<PanelMethod>(7)); });
    refused("Op", [&] {
        TaskGraph graph(on);
        const auto left = graph.tiles(a, 2);
        graph.gemm(1, left, left, 0, graph.tiles(b, 2), numbered<Op>(7));
        graph.run();
    });
    EXPECT_TRUE(close(first.result(), Dense<double>({2, 2}, 1.0)));
    EXPECT_TRUE(close(second.result(), Dense<double>({2, 2}, 1.0)));
}

TEST(GridCall, OneRanksMistakeIsThrownOnAll) {
    std::vector<double> x(100);
    const bool last = world().rank() == world().size() - 1;
    const BlockCyclic spread{1, 1, 1, world().size()};
    const auto filling = [&](Index rows, Index ld, const BlockCyclic& how) {
        return [=, &x] { fill_random(runtime(), view(x.data(), rows, 8, ld, how), Random{}); };
    };
    EXPECT_THAT(filling(4, last ? 3 : 4, spread), throws_saying("leading dimension of 3"));
    EXPECT_THAT(filling(4, 4, {1, 1, 7, 7}), throws_saying("on a 7 x 7 grid"));
    if (world().size() > 1) {
        EXPECT_THAT(filling(last ? 3 : 4, 4, spread), throws_saying("the ranks disagree"));
    }
    EXPECT_THAT(x, testing::Each(0));
}

// Blocks of one array, the same and overlapping in every way, are read and written in turn.
TEST(GridCall, AsynchronousCallsTakeEffectInOrder) {
    for_all([] {
        const bool distributed = draw_setting();
        constexpr Index n = 12;
        constexpr Index block = 4;
        auto expected = any_dense<double>({2 * n, 3 * n});
        const BlockCyclic spread{block, block, 1, world().size()};
        Placed all(expected, distributed ? std::optional(spread) : std::nullopt, false,
                   either() && runtime().gpu_count() > 0);
        std::vector<Future<>> pending;
        for (int step = 0; step < 8; ++step) {
            const auto any_corner = [] {
                return Shape{block * between(0, 1) * between(1, 3), block * between(0, 6)};
            };
            const std::array corners{any_corner(), any_corner(), any_corner()};
            const auto apart = [&](Shape x) {
                return std::abs(x.rows - corners[2].rows) >= n ||
                       std::abs(x.cols - corners[2].cols) >= n;
            };
            if (!apart(corners[0]) || !apart(corners[1])) continue;
            const auto part = [&](int i) {
                return all.matrix().sub({corners[i].rows, corners[i].rows + n},
                                        {corners[i].cols, corners[i].cols + n});
            };
            const auto same = [&](int i) {
                return expected.block().sub(corners[i].rows, corners[i].cols, n, n);
            };
            for (Index times = between(1, 2); times > 0; --times) {
                pending.push_back(
                    async::gemm(runtime(), 0.5, part(0).transposed(), part(1), 0.5, part(2)));
                oracle::Reference<double>::gemm('T', 'N', 0.5, same(0), same(1), 0.5, same(2));
            }
        }
        while (!pending.empty()) {
            const auto any = pending.begin() + between(0, std::ssize(pending) - 1);
            any->get();
            pending.erase(any);
        }
        must(close(all.result(), expected, 1e-12));
    });
}

TEST(Call, WaitingForOneDoesNotWaitForAnother) {
    use_tiles({});
    std::atomic<bool> released = false;
    double slow = 0;
    double quick = 0;
    auto held = async::fill(runtime(), view(&slow, 1, 1, 1), [&](Index, Index) {
        while (!released) std::this_thread::yield();
        return 1.0;
    });
    fill(runtime(), view(&quick, 1, 1, 1), [](Index, Index) { return 2.0; });
    EXPECT_EQ(quick, 2);
    released = true;
    held.get();
    EXPECT_EQ(slow, 1);
    EXPECT_THAT([&] { held.get(); }, throws_saying("no call to wait for"));
}

TEST(GridCall, SeveralThreadsMayCallAtOnce) {
    use_tiles(16);
    const auto a = Dense<double>::tame(50, 1);
    const auto solve = [&](Index seed) {
        for (int round = 0; round < 10; ++round) {
            auto b = Dense<double>::random({50, 40}, seed + round);
            Dense<double> x = b;
            trsm(runtime(), Side::left, Triangle::lower, Diagonal::non_unit, 1,
                 view(a.block().data, 50, 50, a.block().ld),
                 view(x.block().data, 50, 40, x.block().ld));
            oracle::Reference<double>::trsm('L', 'L', 'N', 'N', 1, a.block(), b.block());
            EXPECT_TRUE(close(x, b, 1e-14));
        }
    };
    std::vector<std::jthread> threads;
    for (const Index seed : {100, 200, 300, 400}) threads.emplace_back(solve, seed);
}

TEST(GridCall, TenThousandCallsLeaveNothingBehind) {
    use_tiles(2);
    std::vector<double> a(16);
    const auto held = [] {
        std::size_t bytes = 0;
        for (int gpu = no_gpu; gpu < engine().gpu_count(); ++gpu)
            bytes += engine().pool(gpu).usage().held;
        return bytes + mallinfo2().uordblks;
    };
    const auto call = [&](int count) {
        for (int i = 0; i < count; ++i) {
            fill_random(runtime(), view(a.data(), 4, 4, 4), Random::uniform(i));
            gesv(runtime(), view(a.data(), 3, 3, 4), view(&a[12], 3, 1, 4));
        }
    };
    call(100);
    const std::size_t before = held();
    // A sanitizer hides the heap from mallinfo2, and finds a leak in the first call itself.
    call(world().size() > 1 || INLAY_SANITIZED != 0 ? 100 : 5000);
    EXPECT_LT(held(), before + (1 << 20));
}

// StarPU-MPI never frees its record of a tag.
TEST(GridCall, MessagesUseTheirTagsAgain) {
    if (world().size() != 2) GTEST_SKIP() << "it needs two ranks";
    use_tiles(1);
    const auto a = distributed<double>(runtime(), 16, 16, {1, 1, 1, 2});
    const auto b = distributed<double>(runtime(), 16, 16, {1, 1, 2, 1});
    const Index enough = spies::messages_sent + Messages::tags_for_each_partner;
    for (double round = 0; world().max(double(spies::messages_sent < enough)) > 0; ++round) {
        fill(runtime(), a, [round](Index i, Index j) { return round + double(i + 16 * j); });
        copy(runtime(), a, b);
        ASSERT_EQ(norm(runtime(), Norm::one, b), 16 * (round + 247.5));
    }
    EXPECT_LT(spies::largest_tag, Messages::tags_for_each_partner);
}

TEST(Call, AGraphOfTasksShowsTheWaitsBetweenCalls) {
    stop_engine();
    const Scratch here;
    EngineOptions options = engine_options();
    options.files.dag = here.path() / "calls.dot";
    {
        const Runtime traced(detail::Session::start(options, {}));
        std::vector<double> x(4);
        const auto pending =
            async::fill(traced, view(x.data(), 4, 1, 4), [](Index, Index) { return 1.0; });
        fill_random(traced, view(&x[1], 1, 1, 1), {.seed = 3});
        laswp(traced, view(&x[1], 1, 1, 1), std::array<Index, 1>{1});
    }
    const std::string graph = here.read("calls.dot");
    for (const char* line : {"r0_0 [label=\"fill (0, 0)", "r0_1 [label=\"wait", "r0_0 -> r0_1",
                             "r0_1 -> r0_2", "r0_2 -> r0_3", "r0_3 -> r0_4"})
        EXPECT_THAT(graph, testing::HasSubstr(line));
}

#ifdef INLAY_WITH_CUDA_RUNTIME
using GpuCall = NeedsGpu;

TEST_F(GpuCall, WaitsForTheCallersStreamAndNoOther) {
    use_tiles({});
    OnGpu<double> input(Dense<double>({8, 8}, 0.0));
    OnGpu<double> late(Dense<double>({8, 8}, 3.0));
    const auto largest = [&] {
        return norm(runtime(), Norm::max, view(input.block().data, 8, 8, input.block().ld));
    };
    ASSERT_EQ(largest(), 0);  // loading a kernel does wait for the device
    std::array<cudaStream_t, 2> streams{};
    std::array<std::atomic<bool>, 2> released{};
    for (int i = 0; i < 2; ++i) {
        cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking);
    }
    const auto hold = [](void* flag) {
        while (!*static_cast<std::atomic<bool>*>(flag)) std::this_thread::yield();
    };
    cudaLaunchHostFunc(streams[0], hold, released.data());
    cudaMemcpyAsync(input.block().data, late.block().data, 64, cudaMemcpyDefault, streams[0]);
    cudaLaunchHostFunc(streams[1], hold, &released[1]);
    runtime().set_stream(streams[0]);
    auto pending =
        async::norm(runtime(), Norm::max, view(input.block().data, 8, 8, input.block().ld));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    released[0] = true;
    EXPECT_EQ(pending.get(), 3);
    released[1] = true;
    runtime().set_stream(nullptr);
    for (cudaStream_t stream : streams) {
        cudaStreamSynchronize(stream);
        cudaStreamDestroy(stream);
    }
}

TEST_F(GpuCall, DataStaysOnTheGpuBetweenAsynchronousCalls) {
    use_tiles({});
    std::vector<double> a(64, 0);
    auto filled = async::fill_random(runtime(), view(a.data(), 8, 8, 8), Random::uniform(1, 2, 2));
    EXPECT_EQ(norm(runtime(), Norm::one, view(a.data(), 8, 8, 8)), 16);
    EXPECT_THAT(a, testing::Each(0));
    filled.get();
    EXPECT_THAT(a, testing::Each(2));
}

TEST_F(GpuCall, ANewCardsRatesAreMeasured) {
    const gpu::Device device = gpu::inventory().devices.front();
    const DeviceRates rates = gpu::measure(device, {.bandwidth = 5});
    for (const double rate : {rates.fp64, rates.fp32, rates.fp16})
        EXPECT_TRUE(std::isfinite(rate) && rate > 0);
    EXPECT_EQ(rates.bandwidth, 5);
}

TEST_F(GpuCall, OnlyCoresRoundUpward) {
    OnGpu<double> row(Dense<double>{{1, 0x1p-60}});
    const auto sum = [&] {
        const RoundingScope upward(FE_UPWARD);
        return norm(runtime(), Norm::infinity, view(row.block().data, 1, 2, row.block().ld));
    };
    if (runtime().cpu_count() > 0) {
        EXPECT_GT(sum(), 1);
    } else {
        EXPECT_THAT(sum, throws_saying("only cores can round upward"));
    }
}

TEST_F(GpuCall, SlicesACsrMatrixThatIsOnTheGpu) {
    OnGpu<int> starts(Dense<int>{{0}, {1}, {2}});
    OnGpu<int> cols(Dense<int>{{1}, {0}});
    OnGpu<float> values(Dense<float>{{5}, {6}});
    std::vector<float> output(4, 9);
    slice(runtime(),
          Csr<float, int>{2, 2, 2, starts.block().data, cols.block().data, values.block().data},
          Range{0, 2}, Range{0, 2}, view(output.data(), 2, 2, 2));
    EXPECT_THAT(output, testing::ElementsAre(0, 6, 5, 0));
}
#endif

}  // namespace
}  // namespace inlay::test
