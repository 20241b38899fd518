// Hosts that exit early, run under limits, or change the floating-point mode. Most run in a child,
// which is forked while no runtime exists.

#include <sys/resource.h>

#include <cfenv>
#include <fstream>

#include "inlay/graph.hpp"
#include "inlay/inlay.h"
#include "tests/embedding/host.hpp"

namespace inlay::test {
namespace {

const Options two_cores{.cpus = 2, .gpus = 0};

template <class Call>
std::optional<Fault> fault_of(Call call) {
    try {
        call();
        return {};
    } catch (const Error& error) {
        return error.fault();
    }
}

void leave_address_space(std::size_t bytes) {
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit limit{pages * sysconf(_SC_PAGESIZE) + bytes, RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &limit);
}

/// 1 + 2^-60, in the caller's rounding mode.
double almost_one(const Runtime& runtime, double factor = 1) {
    const std::array row{1.0, 0x1p-60};
    const std::array column{factor, factor};
    double sum = 0;
    gemm(runtime, factor, view(row.data(), 1, 2, 1), view(column.data(), 2, 1, 2), 0,
         view(&sum, 1, 1, 1));
    return sum;
}

TEST(HardHost, EachCallHasItsOwnRoundingModeAndNoTrap) {
    EXPECT_TRUE(holds_in_child([] {
        std::fesetround(FE_UPWARD);
        feenableexcept(FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO);
        const Runtime runtime({.cpus = 2});
        EXPECT_GT(almost_one(runtime), 1);
        EXPECT_EQ(almost_one(runtime, 1e300), HUGE_VAL);
        EXPECT_EQ(std::fegetround(), FE_UPWARD);
        EXPECT_NE(fegetexcept() & FE_OVERFLOW, 0);
        std::fesetenv(FE_DFL_ENV);
        for (int call = 0; call < 20; ++call) EXPECT_EQ(almost_one(runtime), 1);
        EXPECT_EQ(almost_one(runtime, 1e300), HUGE_VAL);

        const double below = -1 - 0x1p-20;
        Half rounded{};
        std::fesetround(FE_DOWNWARD);
        copy(runtime, view(&below, 1, 1, 1), view(&rounded, 1, 1, 1));
        EXPECT_LT(double(rounded), below);

        std::array items{3.0, 5.0};
        std::array<double, 2> products{};
        const auto each = [](auto& all) { return batch(view(all.data(), 1, 1, 1), 2, 1); };
        feenableexcept(FE_INEXACT);
        gemm(runtime, 2, each(items), each(items), 0, each(products));
        std::fesetenv(FE_DFL_ENV);
        EXPECT_THAT(products, testing::ElementsAre(18, 50));

        // It is the mode when the call is made that counts, not that when it is waited for.
        const std::array row{1.0, 0x1p-60};
        std::fesetround(FE_UPWARD);
        auto pending = async::norm(runtime, Norm::infinity, view(row.data(), 1, 2, 1));
        std::fesetround(FE_DOWNWARD);
        EXPECT_GT(pending.get(), 1);
        return !testing::Test::HasFailure();
    }));
}

struct Calling {
    static constexpr const char* name = "calling";
    const Runtime* runtime;
    static Cost cost(Shape /*tile*/) { return {}; }
    void cpu(Block<double> /*tile*/) const { almost_one(*runtime); }
};

TEST(HardHost, ATaskThatMakesACallOrWaitsGetsAnError) {
    const Runtime runtime({.cpus = 1, .gpus = 0});
    std::array<double, 2> entries{};
    TaskGraph graph(runtime);
    graph.submit(Calling{&runtime}, readwrite(graph.tiles(view(entries.data(), 1, 1, 1), 1)(0, 0)));
    EXPECT_THAT([&] { graph.run(); }, throws_saying("a task cannot make a call"));

    auto other = async::fill_random(runtime, view(&entries[1], 1, 1, 1), Random::uniform(1, 5, 5));
    const auto waiting = [&](Index, Index) { return other.get(), 0.0; };
    EXPECT_THAT([&] { fill(runtime, view(entries.data(), 1, 1, 1), waiting); },
                throws_saying("or wait for one"));
    other.get();
    EXPECT_EQ(entries[1], 5);

    other = async::fill_random(runtime, view(&entries[1], 1, 1, 1), Random::uniform(1, 6, 6));
    fill(runtime, view(entries.data(), 1, 1, 1), [&](Index, Index) { return other = {}, 7.0; });
    EXPECT_EQ(norm(runtime, Norm::one, view(entries.data(), 2, 1, 2)), 13);
}

/// It starts long work, which it never waits for.
template <class Start>
void expect_its_own_status(Start start) {
    for (int attempt = 0; attempt < 3; ++attempt) {
        EXPECT_TRUE(holds_in_child([&] {
            constexpr Index n = 1200;
            start(*new System(n), *new std::vector<double>(n * n));
            std::this_thread::sleep_for(std::chrono::milliseconds(20 << attempt));
            return true;
        }));
    }
}

TEST(HardHost, MayExitWithAFutureUnderWay) {
    expect_its_own_status([](System& system, std::vector<double>& product) {
        inlay_runtime* runtime = nullptr;
        ASSERT_EQ(inlay_start(nullptr, &runtime), INLAY_OK);
        const auto a = inlay_view(INLAY_DOUBLE, system.a.data(), system.n, system.n, system.n);
        const auto c = inlay_view(INLAY_DOUBLE, product.data(), system.n, system.n, system.n);
        inlay_future* future = nullptr;
        for (int call = 0; call < 200; ++call)
            inlay_gemm(runtime, inlay_real(1), a, a, inlay_real(1), c, INLAY_EXACT, &future);
    });
}

TEST(HardHost, MayExitWhileAnotherThreadCalls) {
    expect_its_own_status([](System& system, std::vector<double>& product) {
        std::thread([&, runtime = Runtime()] {
            const Index n = system.n;
            const auto a = view(system.a.data(), n, n, n);
            for (;;) gemm(runtime, 1, a, a, 0, view(product.data(), n, n, n));
        }).detach();
    });
}

TEST(HardHost, MayStillCallFromItsOwnExitHandlers) {
    EXPECT_TRUE(holds_in_child([] {
        static std::optional<Runtime> runtime;
        // This one runs on the caller's core, whose own objects are gone by the exit handlers.
        static constexpr auto multiplies = [] {
            constexpr Index n = 64;
            std::vector<double> ones(n * n, 1);
            std::vector<double> sums(n * n, 1);
            const auto a = view(ones.data(), n, n, n);
            gemm(*runtime, 1, a, a, 1, view(sums.data(), n, n, n, Layout::row_major));
            return sums == std::vector<double>(n * n, n + 1);
        };
        std::atexit([] {
            if (!solves_locally(*runtime) || !multiplies()) _exit(1);
        });
        runtime.emplace(two_cores);
        return multiplies();
    }));
}

TEST(HardHost, MayReadTheEnvironmentWhileARuntimeStarts) {
    setenv("HOSTS_OWN", "kept", 1);
    char* const* const list = environ;
    const std::vector<char*> before(list, std::find(list, list + 100'000, nullptr) + 1);
    std::atomic<int> misses = 0;
    std::jthread reader([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) misses += std::getenv("HOSTS_OWN") == nullptr ? 1 : 0;
    });
    EXPECT_TRUE(solves_locally(Runtime(two_cores)));
    reader = {};
    EXPECT_EQ(misses, 0);
    EXPECT_TRUE(std::equal(before.begin(), before.end(), list));  // a slow reader is still in it
    unsetenv("HOSTS_OWN");
}

TEST(HardHost, VariablesFillInWhatTheOptionsLeave) {
    setenv("INLAY_CPUS", "3", 1);
    setenv("INLAY_GPUS", "few", 1);
    std::string notices;
    const auto note = [&](const std::string& text) { notices += text; };
    EXPECT_EQ(Runtime({.notify = note}).cpu_count(), 3);
    EXPECT_THAT(notices, HasSubstr("INLAY_GPUS=few is ignored"));
    const auto throwing = [](const std::string& /*text*/) { throw std::runtime_error("no"); };
    EXPECT_EQ(Runtime({.cpus = 1, .notify = throwing}).cpu_count(), 1);
    unsetenv("INLAY_CPUS");
    unsetenv("INLAY_GPUS");
}

TEST(LimitedHost, AnLuWithNoRoomLeavesItsMatrixAlone) {
    EXPECT_TRUE(holds_in_child([] {
        constexpr Index rows = 3'000'000;
        const Runtime runtime(two_cores);
        std::vector<double> entries(4 * rows, 1);
        std::vector<Index> pivots(4);
        leave_address_space(20 << 20);
        const auto a = view(entries.data(), rows, 4, rows);
        EXPECT_EQ(fault_of([&] { getrf(runtime, a, pivots); }), Fault::out_of_memory);
        EXPECT_EQ(std::count(entries.begin(), entries.end(), 1), 4 * rows);

        constexpr Index n = 3000;
        const auto square = view(entries.data(), n, n, n);
        const auto column = view(&entries[n * n], n, 1, n);
        EXPECT_EQ(fault_of([&] { gesv_mixed(runtime, square, column); }), Fault::out_of_memory);
        EXPECT_EQ(norm(runtime, Norm::infinity, a), 4);
        return solves_locally(runtime, 200) && !testing::Test::HasFailure();
    }));
}

TEST(LimitedHost, ABatchOfManySmallItemsTakesLittleRoomOrSaysThatItHasNone) {
    EXPECT_TRUE(holds_in_child([] {
        constexpr Index count = 1'000'000;
        const Runtime runtime(two_cores);
        EXPECT_TRUE(solves_locally(runtime, 200));
        const std::vector<double> ones(4 * count, 1);
        std::vector<double> sums(6 * count);
        const auto a = batch(view(ones.data(), 2, 2, 2), count, 4);
        const auto padded = batch(view(sums.data(), 2, 2, 3), count, 6);
        auto listed = padded;
        for (Index item = count; item-- > 0;) listed.pointers.push_back(&sums[6 * item]);
        auto too_long = batch(view(sums.data(), 2, 2, 3), 20 * count, 0);
        too_long.pointers.assign(20 * count, sums.data());

        leave_address_space(30 << 20);
        gemm(runtime, 1, a, a, 0, padded);
        gemm(runtime, 1, a, a, 1, listed);
        EXPECT_EQ(std::count(sums.begin(), sums.end(), 4), 4 * count);
        const auto shared = batch(a.first, 1, 0);
        EXPECT_EQ(fault_of([&] { gemm(runtime, 1, shared, shared, 0, too_long); }),
                  Fault::out_of_memory);
        return !testing::Test::HasFailure();
    }));
}

TEST(LimitedHost, ACallWorksOrSaysThatItCannotWithAnyRoomLeft) {
    for (std::size_t kilobytes = 0; kilobytes < 30'000; kilobytes += 500 + kilobytes / 5) {
        EXPECT_TRUE(holds_in_child([&] {
            const Runtime runtime({.cpus = 2, .gpus = 0, .tile_width = 8 + kilobytes % 3 * 50});
            System system(400);
            std::vector<Index> pivots(system.n);
            const std::vector<double> before = system.a;
            leave_address_space(kilobytes << 10);
            const auto a = view(system.a.data(), system.n, system.n, system.n);
            const auto fault = fault_of([&] { getrf(runtime, a, pivots); });
            if (fault == Fault::out_of_memory) return system.a == before;
            return fault ? fault == Fault::task : system.a != before;
        })) << kilobytes;
    }
}

TEST(LimitedHost, StartsOrSaysThatItCannotAtAnyLimitOnAddressSpace) {
    for (const std::size_t megabytes : {8, 40, 150, 300, 600, 690, 720, 750, 900}) {
        EXPECT_TRUE(holds_in_child([&] {
            leave_address_space(megabytes << 20);
            const auto fault =
                fault_of([] { EXPECT_TRUE(solves_locally(Runtime(two_cores), 300)); });
            return (fault ? fault == Fault::out_of_memory && megabytes < 900 : megabytes > 150) &&
                   !testing::Test::HasFailure();
        })) << megabytes;
    }
}

TEST(LimitedHost, SaysThatItCannotStartItsThreads) {
    EXPECT_TRUE(holds_in_child([] {
        limit_threads(2);
        EXPECT_THAT([] { Runtime({.cpus = 4, .gpus = 0}); }, throws_saying("threads"));
        return !testing::Test::HasFailure();
    }));
}

}  // namespace
}  // namespace inlay::test
