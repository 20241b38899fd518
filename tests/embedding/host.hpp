#pragma once
// What the tests here need, as programs that know only Inlay's public interface.

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <thread>
#include <vector>

#include "inlay/inlay.hpp"

namespace inlay::test {

using testing::DoubleNear;
using testing::Each;
using testing::HasSubstr;

inline auto throws_saying(const std::string& text) {
    return testing::ThrowsMessage<Error>(HasSubstr(text));
}

/// Every column's largest entry is off the diagonal, and the matrix is well conditioned.
inline double pivoting_entry(Index row, Index col, Index n) {
    return std::sin(double(3 * row + 7 * col * col)) + ((col + 5) % n == row ? 2.0 * double(n) : 0);
}

/// Its solution is all ones.
struct System {
    explicit System(int order) : n(order), a(std::size_t(n) * n), b(n) {
        for (int i = 0; i < n * n; ++i) b[i % n] += a[i] = pivoting_entry(i % n, i / n, n);
    }
    [[nodiscard]] bool solved() const {
        return std::all_of(b.begin(), b.end(), [](double x) { return std::abs(x - 1) < 1e-10; });
    }

    int n;
    std::vector<double> a;
    std::vector<double> b;
};

inline bool solves_locally(const Runtime& runtime, int n = 60) {
    System system(n);
    gesv(runtime, view(system.a.data(), n, n, n), view(system.b.data(), n, 1, n));
    return system.solved();
}

inline int thread_count() {
    return int(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}));
}

/// No limit binds root, so root becomes a user that has no other process.
inline void limit_threads(rlim_t count) {
    constexpr uid_t unused_user = 54321;
    if (getuid() == 0) {
        ASSERT_EQ(setuid(unused_user), 0);
    }
    const rlimit limit{count, count};
    setrlimit(RLIMIT_NPROC, &limit);
}

/// The share of a core that the process uses while this thread sleeps, once BLAS's own threads
/// have stopped spinning. One polling thread would make it near 1.
inline double idle_load() {
    using namespace std::chrono_literals;
    double least = 1;
    for (int attempt = 0; attempt < 10 && least > 0.01; ++attempt) {
        const std::clock_t before = std::clock();
        std::this_thread::sleep_for(200ms);
        least = std::min(least, double(std::clock() - before) / CLOCKS_PER_SEC / 0.2);
    }
    return least;
}

/// Whether `body` returns true in a forked child, which then exits in the usual way.
template <class Body>
bool holds_in_child(Body body) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        alarm(30);
        std::exit(body() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

}  // namespace inlay::test
