// Several threads share one runtime, with cores and GPUs. ThreadSanitizer runs these too.

#include <gmock/gmock.h>

#include <thread>

#include "inlay/inlay.hpp"
#include "runtime/gpu/cuda_stream.hpp"
#include "tests/stand_in/stand_in.hpp"

namespace inlay::test {
namespace {

/// A positive definite A, and B = A X for an X of ones. With no GPU's number, they are pageable.
class System {
public:
    System(const Runtime& runtime, Index order, int gpu) : runtime_(runtime), order_(order) {
        if (gpu == no_gpu) {
            on_host_.resize(order * (order + 2));
            entries_ = on_host_.data();
        } else {
            gpu::on_device(gpu, [&] {
                cudaMalloc(reinterpret_cast<void**>(&entries_),
                           order * (order + 2) * sizeof(double));
            });
            on_gpu_.reset(entries_);
        }
    }
    [[nodiscard]] Matrix<double> a() const { return columns(0, order_); }
    [[nodiscard]] Matrix<double> b() const { return columns(order_, 1); }

    /// It leaves the calls under way, so that the solver has to follow them.
    [[nodiscard]] std::vector<Future<>> start_filling() const {
        const Matrix<double> ones = columns(order_ + 1, 1);
        std::vector<Future<>> calls;
        calls.push_back(async::fill<double>(runtime_, a(), [n = order_](Index i, Index j) {
            return i == j ? double(n) : 1.0 / double(1 + i + j);
        }));
        calls.push_back(async::fill_random(runtime_, ones, Random::uniform(1, 1, 1)));
        calls.push_back(async::gemm(runtime_, 1, a(), ones, 0, b()));
        return calls;
    }
    [[nodiscard]] std::vector<double> solution() const {
        std::vector<double> x(order_);
        cudaMemcpy(x.data(), b().data(), x.size() * sizeof(double), cudaMemcpyDefault);
        return x;
    }

private:
    [[nodiscard]] Matrix<double> columns(Index first, Index count) const {
        return view(entries_ + first * order_, order_, count, order_);
    }

    Runtime runtime_;
    Index order_;
    double* entries_ = nullptr;
    std::vector<double> on_host_;
    gpu::Owned<void*, cudaFree> on_gpu_;
};

void solve_in_each_way(const Runtime& runtime, Index order, int gpu, bool filled_first) {
    const System system(runtime, order, gpu);
    const Matrix<double> a = system.a();
    const Matrix<double> b = system.b();
    std::vector<Index> pivots(order);
    const std::map<std::string, std::function<void()>> solvers{
        {"gesv", [&] { gesv(runtime, a, b); }},
        {"posv", [&] { posv(runtime, Triangle::lower, a, b); }},
        {"gels", [&] { gels(runtime, a, b); }},
        {"getrs", [&] {
             auto factored = async::getrf(runtime, a, std::span(pivots));
             getrs<double>(runtime, Op::none, a, pivots, b);
             factored.get();
         }}};
    for (const auto& [name, solve] : solvers) {
        std::vector<Future<>> filling = system.start_filling();
        if (filled_first) filling.clear();
        solve();
        filling.clear();
        EXPECT_THAT(system.solution(), testing::Each(testing::DoubleNear(1, 1e-12)))
            << name << " of order " << order << " on GPU " << gpu;
    }
}

void solve_on_threads(const Options& options, Index order, const std::vector<int>& gpus) {
    stand_in::install({});
    const Runtime runtime(options);
    std::vector<std::jthread> threads;
    threads.reserve(gpus.size());
    for (const int gpu : gpus)
        threads.emplace_back(solve_in_each_way, runtime, order, gpu, threads.size() % 2 == 1);
}

TEST(Threads, ShareTwoGpusAndACore) {
    solve_on_threads({.cpus = 1, .gpus = 2, .tile_width = 16}, 40, {no_gpu, 0, 1});
}

TEST(Threads, MakeShortCallsSideBySide) {
    solve_on_threads({.cpus = 1, .gpus = 2}, 40, {no_gpu, no_gpu, 0, 0, 1, 1});
}

TEST(Threads, ShareAGpuThatHoldsNeitherMatrix) {
    solve_on_threads({.cpus = 1, .gpus = 1, .gpu_memory = 128 << 10, .tile_width = 32}, 150,
                     {no_gpu, no_gpu});
}

}  // namespace
}  // namespace inlay::test
