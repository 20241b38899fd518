// A LAPACK program that knows nothing of Inlay. lapack_host.sh runs its tests one at a time.

#include <dlfcn.h>

#include <cfenv>
#include <fstream>

#include "tests/embedding/host.hpp"
#include "tests/embedding/lapack.hpp"

namespace inlay::test {
namespace {

bool solves(System& system) {
    const int n = system.n;
    std::vector<int> pivots(n);
    const int one = 1;
    int info = -1;
    dgesv_(&n, &one, system.a.data(), &n, pivots.data(), system.b.data(), &n, &info);
    return info == 0 && system.solved();
}

bool solves(int n) {
    System system(n);
    return solves(system);
}

bool engine_is_loaded() {
    std::ostringstream maps;
    maps << std::ifstream("/proc/self/maps").rdbuf();
    return maps.str().find("libinlay.so") != std::string::npos;
}

TEST(Host, Sizes) {
    EXPECT_TRUE(solves(8));
    EXPECT_TRUE(solves(49));
    EXPECT_FALSE(engine_is_loaded());
    EXPECT_TRUE(solves(50));
}

TEST(Host, Idle) {
    EXPECT_TRUE(solves(50));
    EXPECT_LT(idle_load(), 0.05);
}

TEST(Host, Threads) {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread([] {
            for (int n = 20; n < 30; ++n) EXPECT_TRUE(solves(n));
        });
    }
}

TEST(Host, Fork) {
    EXPECT_TRUE(solves(20));
    EXPECT_TRUE(holds_in_child([] { return solves(20) && solves(21) && solves(22); }));
    EXPECT_TRUE(solves(20));
}

TEST(Host, Exit) {
    // This runs after the engine has stopped.
    std::atexit([] {
        if (!solves(20)) _exit(1);
    });
    EXPECT_TRUE(solves(20));
}

TEST(Host, ExitWhileAnotherThreadCalls) {
    EXPECT_TRUE(solves(20));
    auto& system = *new System(1500);
    std::thread([&system] { solves(system); }).detach();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

/// Each attempt is a process in which the first call is under way when it forks.
TEST(Host, ForkDuringTheFirstCall) {
    using namespace std::chrono_literals;
    for (int attempt = 0; attempt < 4; ++attempt) {
        EXPECT_TRUE(holds_in_child([&] {
            std::atomic<bool> done = false;
            const std::jthread first([&] { done = solves(60); });
            std::this_thread::sleep_for(attempt * 300us);
            bool all_solve = true;
            while (!done)
                all_solve = holds_in_child([] {
                                _exit(solves(200) ? 0 : 1);
                                return false;
                            }) &&
                            all_solve;
            return all_solve;
        }));
    }
}

TEST(Host, Rounding) {
    const int one = 1;
    const int two = 2;
    const std::array row{1.0, 0x1p-60};
    const std::array ones{1.0, 1.0};
    const double zero = 0;
    double sum = 0;
    for (const int mode : {FE_UPWARD, FE_TONEAREST}) {
        std::fesetround(mode);
        dgemm_("N", "N", &one, &one, &two, ones.data(), row.data(), &one, ones.data(), &two, &zero,
               &sum, &one);
        EXPECT_EQ(sum > 1, mode == FE_UPWARD);
    }
}

TEST(Host, FewThreads) {
    ASSERT_NE(dlopen(std::getenv("BACKEND"), RTLD_LAZY), nullptr);  // another user may not read it
    limit_threads(1);
    EXPECT_TRUE(solves(50));
}

/// It prints how many threads the first tiled call leaves.
TEST(Host, Workers) {
    const int before = thread_count();
    EXPECT_TRUE(solves(600));
    idle_load();  // the kernel lists a thread for a moment after it is joined
    std::printf("%d new threads\n", thread_count() - before);
}

TEST(Host, Overlap) {
    const int one = 1;
    const double alpha = 0;
    const double beta = 2;
    double entry = 3;
    dgemm_("N", "N", &one, &one, &one, &alpha, &entry, &one, &entry, &one, &beta, &entry, &one);
    EXPECT_EQ(entry, 6);
}

// LAPACK wants a block of 32 rows for each column, which no float holds.
TEST(Host, WorkspaceQuery) {
    const int m = 100;
    const int n = (1 << 24) + 1;
    const int query = -1;
    float answer = 0;
    int info = -1;
    sgeqrf_(&m, &n, nullptr, &m, nullptr, &answer, &query, &info);
    EXPECT_EQ(info, 0);
    EXPECT_GE(double(answer), 32.0 * n);
}

}  // namespace
}  // namespace inlay::test
