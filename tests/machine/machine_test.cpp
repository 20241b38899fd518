// Each test has a process to itself, in the surroundings that machines.sh gives it.

#include <cblas.h>
#include <dlfcn.h>
#include <sched.h>

#include <atomic>
#include <barrier>

#include "inlay/graph.hpp"
#include "runtime/machine/host_blas.hpp"
#include "runtime/starpu/engine.hpp"
#include "tests/embedding/host.hpp"

namespace {
std::atomic<int> threads_started = 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*body)(void*), void* argument) noexcept {
    ++threads_started;
    return reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"))(
        thread, attributes, body, argument);
}

namespace inlay::test {
namespace {

template <class Function>
Function* named(const char* symbol) {
    return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, symbol));
}

class Machine : public testing::Test {
protected:
    std::string notices;
    const Notify note = [this](const std::string& text) { notices += text; };
};

TEST_F(Machine, Solves) {
    const Runtime runtime({.gpus = 0, .notify = note});
    EXPECT_TRUE(solves_locally(runtime, 300));
    std::cout << runtime.cpu_count() << " workers on " << host_blas::description() << ".\n";
    std::cout << "Notices: " << notices << ".\n";
}

/// It holds one of OpenBLAS's buffers, as a long product does, until every worker has one.
struct InsideBlas {
    static constexpr const char* name = "inside_blas";
    std::barrier<>* all_inside;
    static Cost cost(Shape /*tile*/) { return {}; }
    void cpu(Block<double> /*tile*/) const {
        void* const buffer = named<void*(int)>("blas_memory_alloc")(0);
        all_inside->arrive_and_wait();
        named<void(void*)>("blas_memory_free")(buffer);
    }
};

/// On 96 cores, OpenBLAS would have started as many threads as it can.
class ManyCores : public Machine {
protected:
    void SetUp() override {
        host_blas::set_threads(96);
        if (host_blas::threads() != 64) GTEST_SKIP() << "this BLAS is not built for 64 threads";
    }
};

TEST_F(ManyCores, AGuestTakesThoseThatBlasHasBuffersForAndSaysSo) {
    const Runtime runtime({.cpus = 96, .gpus = 0, .scheduler = "eager", .notify = note});
    const int workers = runtime.cpu_count();
    EXPECT_EQ(workers, 64);
    EXPECT_THAT(notices, HasSubstr("64 of the 96 CPU workers"));
    std::barrier all_inside(workers);
    std::vector<double> entries(workers);
    TaskGraph graph(runtime);
    const auto tiles = graph.tiles(view(entries.data(), workers, 1, workers), 1);
    for (int i = 0; i < workers; ++i) graph.submit(InsideBlas{&all_inside}, readwrite(tiles(i, 0)));
    graph.run();
    EXPECT_EQ(host_blas::threads(), 64);
}

TEST_F(ManyCores, InlaysOwnProgramsTakeThemAll) {
    EngineOptions options;
    options.resources.cpus = 96;
    options.resources.gpus = 0;
    options.resources.owns_process = true;
    options.notify = note;
    Engine engine(options);
    EXPECT_EQ(engine.cpu_count(), 96);
    EXPECT_THAT(notices, testing::Not(HasSubstr("workers")));
    const auto awake = engine.keep_awake();
    std::barrier all_inside(96);
    std::vector<std::jthread> workers(96);
    for (auto& worker : workers) worker = std::jthread([&] { InsideBlas{&all_inside}.cpu({}); });
}

TEST_F(Machine, TakesTheCoresOfAllOpenMpsPlaces) {
    const auto bound_to = [] {
        cpu_set_t cpus;
        sched_getaffinity(0, sizeof cpus, &cpus);
        return CPU_COUNT(&cpus);
    };
    const int cores = Runtime({.gpus = 0}).cpu_count();
    void* const open_mp = dlopen("libgomp.so.1", RTLD_NOW);
    if (cores == 1 || open_mp == nullptr) GTEST_SKIP() << "it needs libgomp and two cores";
    const int of_first_place = bound_to();
    EXPECT_EQ(Runtime({.gpus = 0}).cpu_count(), cores);
    EXPECT_EQ(bound_to(), of_first_place);
}

TEST_F(Machine, BlisStartsNoTeamInATaskAndKeepsTheHostsCount) {
    constexpr int n = 600;
    const std::vector<double> a(n * n, 1);
    std::vector<double> c(a.size());
    const Runtime runtime({.cpus = 2, .gpus = 0, .tile_width = n});
    gemm(runtime, 1, view(a.data(), 1, 1, 1), view(a.data(), 1, 1, 1), 0, view(c.data(), 1, 1, 1));
    const int before = threads_started;
    gemm(runtime, 1, view(a.data(), n, n, n), view(a.data(), n, n, n), 0, view(c.data(), n, n, n));
    EXPECT_THAT(c, Each(n));
    EXPECT_EQ(threads_started, before);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, a.data(), n, 0,
                c.data(), n);
    EXPECT_GE(threads_started, before + 3);
}

}  // namespace
}  // namespace inlay::test
