// A LAPACK program that knows nothing of Inlay. lapack_host.sh runs its tests one at a time.

#include <fstream>

#include "tests/embedding/host.hpp"
#include "tests/embedding/lapack.hpp"

namespace inlay::test {
namespace {

bool solves(int n) {
    System system(n);
    std::vector<int> pivots(n);
    const int one = 1;
    int info = -1;
    dgesv_(&n, &one, system.a.data(), &n, pivots.data(), system.b.data(), &n, &info);
    return info == 0 && system.solved();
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

TEST(Host, Overlap) {
    const int one = 1;
    const double alpha = 0;
    const double beta = 2;
    double entry = 3;
    dgemm_("N", "N", &one, &one, &one, &alpha, &entry, &one, &entry, &one, &beta, &entry, &one);
    EXPECT_EQ(entry, 6);
}

}  // namespace
}  // namespace inlay::test
