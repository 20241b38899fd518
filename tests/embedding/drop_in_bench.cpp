// inlay-drop-in-bench dgesv|dgemm SIZE...
// Times a routine on pageable memory through the drop-in, and in the library behind it.

#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <functional>
#include <memory>
#include <random>
#include <string_view>
#include <vector>

#include "runtime/base/clock.hpp"
#include "tests/embedding/lapack.hpp"

#ifdef INLAY_WITH_CUDA
#include <cusolverDn.h>
#endif

namespace {

using Vector = std::vector<double>;

/// Small problems come in many copies, so that a timing is far longer than the clock's tick.
struct Problems {
    explicit Problems(int order)
        : n(order),
          entries(std::size_t(n) * n),
          copies(1 + (1 << 15) / entries),
          matrix(entries),
          sums(n),
          pivots(n) {
        std::mt19937_64 random;
        for (std::size_t i = 0; i < entries; ++i)
            sums[i % n] += matrix[i] = double(random() >> 11) * 0x1p-53 - 0.5;
    }

    void reset() {
        work.clear();
        rhs.clear();
        for (std::size_t copy = 0; copy < copies; ++copy) {
            work.insert(work.end(), matrix.begin(), matrix.end());
            rhs.insert(rhs.end(), sums.begin(), sums.end());
        }
    }

    int n;
    std::size_t entries;
    std::size_t copies;
    Vector matrix;
    Vector sums;
    std::vector<int> pivots;
    Vector work;
    Vector rhs;
};

using Contender = std::function<void(double* a, double* b)>;

template <class Function>
Function* behind_drop_in(const char* symbol) {
    Dl_info lapack{};
    dladdr(reinterpret_cast<void*>(dlacpy_), &lapack);  // a routine that the drop-in lacks
    return reinterpret_cast<Function*>(dlsym(dlopen(lapack.dli_fname, RTLD_LAZY), symbol));
}

Contender solver(decltype(dgesv_)* gesv, Problems& all) {
    return [gesv, &all](double* a, double* b) {
        const int one = 1;
        int info = 0;
        gesv(&all.n, &one, a, &all.n, all.pivots.data(), b, &all.n, &info);
    };
}

Contender multiplier(decltype(dgemm_)* gemm, Problems& all, const Vector& other) {
    return [gemm, &all, &other](double* c, double* /*unused*/) {
        const double one = 1;
        gemm("N", "N", &all.n, &all.n, &all.n, &one, all.matrix.data(), &all.n, other.data(),
             &all.n, &one, c, &all.n);
    };
}

/// Null without a GPU. Its allocations are not timed.
Contender copy_and_cusolver([[maybe_unused]] Problems& all) {
#ifdef INLAY_WITH_CUDA
    int gpus = 0;
    cusolverDnHandle_t made = nullptr;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess || cusolverDnCreate(&made) != 0) return nullptr;
    const std::shared_ptr<cusolverDnContext> handle(made, cusolverDnDestroy);
    const auto allocate = [](std::size_t bytes) {
        void* data = nullptr;
        if (cudaMalloc(&data, bytes) != cudaSuccess) throw std::runtime_error("the GPU is full");
        return std::shared_ptr<void>(data, cudaFree);
    };
    const std::size_t n = all.n;
    const auto a = allocate(8 * n * n), b = allocate(8 * n), pivots = allocate(8 * n),
               info = allocate(4);
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    cusolverDnXgetrf_bufferSize(made, nullptr, n, n, CUDA_R_64F, a.get(), n, CUDA_R_64F,
                                &device_bytes, &host_bytes);
    return [=, space = allocate(device_bytes), host_space = std::vector<char>(host_bytes)](
               double* host_a, double* host_b) mutable {
        auto* const rows = static_cast<std::int64_t*>(pivots.get());
        auto* const status = static_cast<int*>(info.get());
        cudaMemcpy(a.get(), host_a, 8 * n * n, cudaMemcpyHostToDevice);
        cudaMemcpy(b.get(), host_b, 8 * n, cudaMemcpyHostToDevice);
        cusolverDnXgetrf(handle.get(), nullptr, n, n, CUDA_R_64F, a.get(), n, rows, CUDA_R_64F,
                         space.get(), device_bytes, host_space.data(), host_bytes, status);
        cusolverDnXgetrs(handle.get(), nullptr, CUBLAS_OP_N, n, 1, CUDA_R_64F, a.get(), n, rows,
                         CUDA_R_64F, b.get(), n, status);
        cudaMemcpy(host_a, a.get(), 8 * n * n, cudaMemcpyDeviceToHost);
        cudaMemcpy(host_b, b.get(), 8 * n, cudaMemcpyDeviceToHost);
    };
#else
    return nullptr;
#endif
}

/// Of the solution of all ones, or of the first column of C = A + A A.
bool is_right(const Problems& all, bool solved) {
    Vector expected(all.n, 1.0);
    if (!solved) {
        std::copy_n(all.matrix.begin(), all.n, expected.begin());
        for (std::size_t i = 0; i < all.entries; ++i)
            expected[i % all.n] += all.matrix[i] * all.matrix[i / all.n];
    }
    return std::equal(expected.begin(), expected.end(), (solved ? all.rhs : all.work).begin(),
                      [](double x, double y) { return std::abs(x - y) < 1e-4; });
}

/// Each one's median seconds per call. They take turns, and the first turn counts only for one
/// that is too slow to have a second.
Vector race(Problems& all, const std::vector<Contender>& contenders, bool solves) {
    constexpr double too_slow = 10;
    std::vector<Vector> times(contenders.size());
    const double begun = inlay::now();
    for (int round = 0; round < 4 || inlay::now() - begun < 1.5; ++round) {
        for (std::size_t i = 0; i < contenders.size(); ++i) {
            if (round > 0 && i > 0 && times[i].back() > too_slow) continue;
            all.reset();
            const double start = inlay::now();
            for (std::size_t copy = 0; copy < all.copies; ++copy)
                contenders[i](&all.work[copy * all.entries], &all.rhs[copy * all.n]);
            const double seconds = (inlay::now() - start) / double(all.copies);
            if (round == 1) times[i].clear();
            times[i].push_back(seconds);
            if (round < 2 && !is_right(all, solves)) throw std::runtime_error("a result is wrong");
        }
    }
    Vector medians;
    for (Vector& samples : times) {
        std::sort(samples.begin(), samples.end());
        medians.push_back(samples[samples.size() / 2]);
    }
    return medians;
}

void compare(std::string_view routine, int n) {
    Problems all(n);
    const bool solves = routine == "dgesv";
    const Vector other = solves ? Vector() : all.matrix;
    std::vector<Contender> contenders;
    if (solves) {
        contenders = {solver(dgesv_, all), solver(behind_drop_in<decltype(dgesv_)>("dgesv_"), all)};
        if (Contender vendor = copy_and_cusolver(all)) contenders.push_back(vendor);
    } else {
        contenders = {multiplier(dgemm_, all, other),
                      multiplier(behind_drop_in<decltype(dgemm_)>("dgemm_"), all, other)};
    }
    const Vector seconds = race(all, contenders, solves);
    std::printf("%6d %12.3e %12.3e %8.2f", n, seconds[0], seconds[1], seconds[1] / seconds[0]);
    if (seconds.size() > 2) std::printf(" %12.3e %8.2f", seconds[2], seconds[2] / seconds[0]);
    std::puts("");
    std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string_view> words(argv + 1, argv + argc);
    if (words.size() < 2 || (words[0] != "dgesv" && words[0] != "dgemm"))
        throw std::runtime_error("usage: inlay-drop-in-bench dgesv|dgemm SIZE...");
    std::printf("%6s %12s %12s %8s %12s %8s\n", "N", "drop-in (s)", "next (s)", "speed-up",
                "cuSOLVER (s)", "speed-up");
    for (auto word = words.begin() + 1; word != words.end(); ++word) {
        int n = 0;
        if (std::from_chars(word->begin(), word->end(), n).ptr != word->end() || n < 1)
            throw std::runtime_error(std::string(*word) + " is not a size");
        compare(words[0], n);
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
