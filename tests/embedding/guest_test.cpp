// What a runtime leaves alone in its host.

#include <sched.h>

#include <csignal>
#include <cstring>

#include "runtime/machine/host_blas.hpp"
#include "tests/embedding/host.hpp"

#ifdef INLAY_WITH_CUDA_RUNTIME
#include <cuda_runtime.h>
#endif

namespace inlay::test {
namespace {

const Options on_cores{.cpus = 2, .gpus = 0, .tile_width = 8};

/// The state of the process that a library could disturb.
struct Surroundings {
    Surroundings() {
        for (int signal = 1; signal < SIGRTMIN; ++signal) {
            struct sigaction action {};
            sigaction(signal, nullptr, &action);
            handlers.push_back(reinterpret_cast<void*>(action.sa_handler));
        }
        cpu_set_t allowed;
        sched_getaffinity(0, sizeof allowed, &allowed);
        for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
            if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
        }
        for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
    }

    void expect_unchanged() const {
        const Surroundings now;
        EXPECT_EQ(now.handlers, handlers);
        EXPECT_EQ(now.cpus, cpus);
        EXPECT_EQ(now.environment, environment);
        EXPECT_EQ(now.blas_threads, blas_threads);
    }

    std::vector<void*> handlers;
    std::vector<int> cpus;
    std::vector<std::string> environment;
    std::optional<int> blas_threads = host_blas::threads();
};

TEST(Guest, LeavesSignalsAffinityEnvironmentAndBlasThreadsAsTheyWere) {
    const auto old_handler = std::signal(SIGINT, [](int) {});
    host_blas::set_threads(3);
    const Surroundings before;
    {
        const Runtime runtime(on_cores);
        before.expect_unchanged();
        EXPECT_TRUE(solves_locally(runtime));
        before.expect_unchanged();
    }
    before.expect_unchanged();
    std::signal(SIGINT, old_handler);
}

TEST(Guest, StartsQuietlyAndUsesNoCoreWhileIdle) {
    Options options = on_cores;
    options.notify = [](const std::string&) {};  // this machine's BLAS may deserve a warning
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const Runtime runtime(options);
    EXPECT_TRUE(solves_locally(runtime));
    EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
    EXPECT_LT(idle_load(), 0.05);
}

TEST(Guest, StopsWithoutLeavingThreadsAndStartsAgainWithOtherOptions) {
    EXPECT_TRUE(solves_locally(Runtime(on_cores)));
    const int threads = thread_count();
    for (const auto& [cpus, scheduler] : {std::pair{1, "dmdas"}, {3, ""}, {2, "lws"}}) {
        const Runtime runtime({.cpus = cpus, .gpus = 0, .tile_width = 8, .scheduler = scheduler});
        EXPECT_EQ(runtime.cpu_count(), cpus);
        EXPECT_TRUE(solves_locally(runtime));
        runtime.free_caches();
        EXPECT_TRUE(solves_locally(runtime));
    }
    idle_load();  // the kernel lists a thread for a moment after it is joined
    EXPECT_LE(thread_count(), threads);
}

TEST(Guest, ASecondRuntimeIsRefusedAndTheFirstGoesOn) {
    const Runtime first(on_cores);
    EXPECT_THAT([] { Runtime second(on_cores); }, throws_saying("another runtime"));
    EXPECT_TRUE(solves_locally(first));
}

TEST(Guest, ACommunicatorNeedsMpi) {
    EXPECT_THAT([] { Runtime({.communicator = 0}); }, throws_saying("MPI has not been started"));
}

TEST(GuestFork, AChildGetsErrorsAndTheParentGoesOn) {
    std::optional<Runtime> runtime(on_cores);
    EXPECT_TRUE(solves_locally(*runtime));
    EXPECT_TRUE(holds_in_child([&] {
        EXPECT_THAT([&] { solves_locally(*runtime); }, throws_saying("forked child"));
        EXPECT_THAT([] { Runtime another(on_cores); }, throws_saying("another runtime"));
        runtime->free_caches();
        runtime.reset();
        return !testing::Test::HasFailure();
    }));
    EXPECT_TRUE(solves_locally(*runtime));
}

TEST(GuestFork, AChildMayDropACallThatWasUnderWay) {
    const Runtime runtime(on_cores);
    std::atomic<bool> begun = false;
    std::atomic<bool> forked = false;
    double entry = 0;
    Future<> pending = async::fill(runtime, view(&entry, 1, 1, 1), [&](Index, Index) {
        for (begun = true; !forked;) std::this_thread::yield();
        return 7.0;
    });
    while (!begun) std::this_thread::yield();
    EXPECT_TRUE(holds_in_child([&] {
        EXPECT_THAT([&] { pending.get(); }, throws_saying("forked child"));
        return !testing::Test::HasFailure();
    }));
    forked = true;
    pending.get();
    EXPECT_EQ(entry, 7);
}

#ifdef INLAY_WITH_CUDA_RUNTIME
TEST(GpuGuest, LeavesTheCurrentDeviceItsMemoryAndItsStreams) {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess) GTEST_SKIP() << "there is no GPU";
    ASSERT_EQ(cudaSetDevice(devices - 1), cudaSuccess);
    const double mark = 42;
    double* kept = nullptr;
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaMalloc(&kept, sizeof mark), cudaSuccess);
    ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
    cudaMemcpy(kept, &mark, sizeof mark, cudaMemcpyHostToDevice);
    const Surroundings before;
    for (int start = 0; start < 2; ++start) {
        {
            const Runtime runtime({.cpus = 0});
            EXPECT_TRUE(solves_locally(runtime, 1000));
            EXPECT_LT(idle_load(), 0.05);
        }
        int current = -1;
        double found = 0;
        cudaGetDevice(&current);
        EXPECT_EQ(current, devices - 1);
        EXPECT_EQ(cudaMemcpyAsync(&found, kept, sizeof found, cudaMemcpyDeviceToHost, stream),
                  cudaSuccess);
        EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
        EXPECT_EQ(found, mark);
        before.expect_unchanged();
    }
    cudaStreamDestroy(stream);
    cudaFree(kept);
}
#endif

}  // namespace
}  // namespace inlay::test
