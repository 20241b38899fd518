#include "runtime/host_blas.hpp"

#include <cblas.h>
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "runtime/clock.hpp"

// Weak, because a site may link another BLAS.
// NOLINTBEGIN(readability-identifier-naming,readability-redundant-declaration)
extern "C" {
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] char* openblas_get_corename();
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int);
[[gnu::weak]] int MKL_Get_Max_Threads();
[[gnu::weak]] void MKL_Set_Num_Threads(int);
}
// NOLINTEND(readability-identifier-naming,readability-redundant-declaration)

namespace inlay::host_blas {

std::string description() {
    if (openblas_get_config == nullptr) return MKL_Get_Max_Threads != nullptr ? "MKL" : "site BLAS";
    const std::string config = openblas_get_config();  // "OpenBLAS 0.3.21 DYNAMIC_ARCH ..."
    return fmt::format("{}, {} kernel", config.substr(0, config.find(' ', config.find(' ') + 1)),
                       openblas_get_corename());
}

std::optional<std::string> better_kernel() {
#ifdef __x86_64__
    if (openblas_get_corename == nullptr) return {};
    const std::string picked = openblas_get_corename();
    if (picked != "Prescott" && picked != "Katmai" && picked != "generic") return {};
    if (__builtin_cpu_supports("avx512vl")) return "SKYLAKEX";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "HASWELL";
#endif
    return {};
}

int threads() {
    if (openblas_get_num_threads != nullptr) return openblas_get_num_threads();
    return MKL_Get_Max_Threads != nullptr ? MKL_Get_Max_Threads() : 1;
}

void set_threads(int count) {
    if (openblas_set_num_threads != nullptr) openblas_set_num_threads(count);
    if (MKL_Set_Num_Threads != nullptr) MKL_Set_Num_Threads(count);
}

DeviceRates measure_core() {
    constexpr int n = 192;
    const std::vector<double> a(std::size_t{n} * n, 0.5);
    std::vector<double> c(a.size());
    double best = 1;
    for (int repeat = 0; repeat < 5; ++repeat) {
        const double start = now();
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, a.data(), n,
                    1, c.data(), n);
        best = std::min(best, now() - start);
    }
    const double fp64 = 2.0 * n * n * n / best;
    // Half precision is computed in FP32. The bandwidth is a core's share with all cores busy.
    return {.fp64 = fp64,
            .fp32 = 2 * fp64,
            .fp16 = 2 * fp64,
            .bandwidth = 8e9,
            .task_latency = 3e-6,
            .step_latency = 0.2e-6};
}

}  // namespace inlay::host_blas
