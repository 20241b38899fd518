#include "runtime/machine/host_blas.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "runtime/base/clock.hpp"
#include "runtime/base/loaded_libraries.hpp"

// Weak, because a site may link another BLAS.
// NOLINTBEGIN(readability-identifier-naming,readability-redundant-declaration)
extern "C" {
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] char* openblas_get_corename();
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int);
[[gnu::weak]] int openblas_get_parallel();
[[gnu::weak]] extern int blas_is_num_threads_set_explicitly;  // OpenBLAS 0.3.34
[[gnu::weak]] extern int blas_num_threads_set;                // OpenBLAS 0.3.22
[[gnu::weak]] extern int blas_server_avail;
[[gnu::weak]] int blas_thread_shutdown_();
[[gnu::weak]] void* blas_memory_alloc(int);
[[gnu::weak]] void blas_memory_free(void*);
[[gnu::weak]] int MKL_Get_Max_Threads();
[[gnu::weak]] void MKL_Set_Num_Threads(int);
}
// NOLINTEND(readability-identifier-naming,readability-redundant-declaration)

namespace inlay::host_blas {
namespace {

/// Of an OpenMP runtime, or of MKL.
struct ThreadControl {
    int (*get)() = nullptr;
    void (*set)(int) = nullptr;
    int (*exchange)(int) = nullptr;  // MKL's, in place of `set`
};
// Plain arrays, as workers may outlive this library's destructors.
std::array<ThreadControl, OneThreadHere::most_libraries> controls;
std::size_t control_count = 0;

template <class Function>
void look_up(void* library, const char* symbol, Function*& function) {
    function = reinterpret_cast<Function*>(dlsym(library, symbol));
}

bool add_control(const ThreadControl& control) {
    const auto is_it = [&](const ThreadControl& known) { return known.get == control.get; };
    if (control.get == nullptr || (control.set == nullptr && control.exchange == nullptr) ||
        control_count == controls.size() || std::any_of(controls.begin(), controls.end(), is_it))
        return false;
    controls[control_count++] = control;
    return true;
}

bool openblas_has_own_threads() {
    return openblas_get_parallel != nullptr && openblas_get_parallel() == 1;
}

/// Some releases built on OpenMP ignore each thread's count once the host has set OpenBLAS's own.
bool openblas_has_one_count() {
    const auto is_set = [](const int* flag) { return flag != nullptr && *flag != 0; };
    return openblas_has_own_threads() || is_set(&blas_is_num_threads_set_explicitly) ||
           is_set(&blas_num_threads_set);
}

void set_openblas_count(int count) {
    const OneThreadHere keeps_open_mp_count;
    openblas_set_num_threads(count);
}

}  // namespace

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

std::optional<int> threads() {
    for (const ThreadControl& control : controls) {
        if (control.exchange != nullptr) return control.get();
    }
    if (openblas_get_num_threads != nullptr) return openblas_get_num_threads();
    return {};
}

void set_threads(int count) {
    if (openblas_set_num_threads != nullptr) openblas_set_num_threads(count);
    if (MKL_Set_Num_Threads != nullptr) MKL_Set_Num_Threads(count);
}

void find_thread_controls() {
    for (const std::string& path : loaded_libraries()) {
        void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        if (library == nullptr) continue;
        ThreadControl open_mp;
        look_up(library, "omp_get_max_threads", open_mp.get);
        look_up(library, "omp_set_num_threads", open_mp.set);
        ThreadControl mkl;
        look_up(library, "MKL_Get_Max_Threads", mkl.get);
        look_up(library, "MKL_Set_Num_Threads_Local", mkl.exchange);
        const bool has_open_mp = add_control(open_mp);
        if (!add_control(mkl) && !has_open_mp) dlclose(library);
    }
}

OneThreadHere::OneThreadHere() {
    for (std::size_t i = 0; i < control_count; ++i) {
        const auto& [get, set, exchange] = controls[i];
        counts_[i] = exchange != nullptr ? exchange(1) : get();
        if (exchange == nullptr) set(1);
    }
}

OneThreadHere::~OneThreadHere() {
    for (std::size_t i = 0; i < control_count; ++i) {
        const auto& [get, set, exchange] = controls[i];
        exchange != nullptr ? void(exchange(counts_[i])) : set(counts_[i]);
    }
}

OneThreadEverywhere::OneThreadEverywhere() {
    if (!openblas_has_one_count()) return;
    count_ = openblas_get_num_threads();
    if (count_ > 1) set_openblas_count(1);
}

OneThreadEverywhere::~OneThreadEverywhere() {
    if (count_ > 1) set_openblas_count(count_);
}

void stop_threads() {
    if (openblas_has_own_threads() && blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

// Recent releases keep one for the calling thread too.
int buffers_for_restart() {
    const bool stopped = &blas_server_avail != nullptr && blas_server_avail == 0;
    return stopped && openblas_has_own_threads() ? openblas_get_num_threads() : 0;
}

std::size_t buffer_bytes() {
    constexpr std::size_t of_openblas = std::size_t{129} << 20;  // on x86-64; less elsewhere
    return blas_memory_alloc != nullptr ? of_openblas : 0;
}

// OpenBLAS keeps a freed buffer for whichever thread needs one next.
void reserve_buffers(int count) {
    if (blas_memory_alloc == nullptr || blas_memory_free == nullptr) return;
    std::vector<void*> buffers(count);
    for (void*& buffer : buffers) buffer = blas_memory_alloc(0);
    for (void* buffer : buffers) blas_memory_free(buffer);
}

DeviceRates measure_core() {
    const OneThreadEverywhere everywhere;
    const OneThreadHere here;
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
