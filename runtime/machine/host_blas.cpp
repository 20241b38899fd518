#include "runtime/machine/host_blas.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "runtime/base/clock.hpp"
#include "runtime/base/loaded_libraries.hpp"
#include "runtime/machine/blas_kernel.hpp"

// Weak, because a site may link another BLAS.
// NOLINTBEGIN(readability-identifier-naming,readability-redundant-declaration)
extern "C" {
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int);
[[gnu::weak]] extern int blas_is_num_threads_set_explicitly;  // OpenBLAS 0.3.34
[[gnu::weak]] extern int blas_num_threads_set;                // OpenBLAS 0.3.22
[[gnu::weak]] int blas_thread_shutdown_();
[[gnu::weak]] int MKL_Get_Max_Threads();
[[gnu::weak]] void MKL_Set_Num_Threads(int);
// BLIS's integers have 32 or 64 bits. These types suit both.
[[gnu::weak]] const char* bli_info_get_version_str();
[[gnu::weak]] int bli_info_get_enable_tls();  // BLIS 1.0
[[gnu::weak]] int bli_thread_get_num_threads();
[[gnu::weak]] int bli_thread_get_jc_nt();
[[gnu::weak]] int bli_thread_get_pc_nt();
[[gnu::weak]] int bli_thread_get_ic_nt();
[[gnu::weak]] int bli_thread_get_jr_nt();
[[gnu::weak]] int bli_thread_get_ir_nt();
[[gnu::weak]] void bli_thread_set_num_threads(long);
[[gnu::weak]] void bli_thread_set_ways(long, long, long, long, long);
}
// NOLINTEND(readability-identifier-naming,readability-redundant-declaration)

namespace inlay::host_blas {
namespace {

/// Of an OpenMP runtime, or of MKL.
struct ThreadControl {
    int (*get)() = nullptr;
    void (*set)(int) = nullptr;
    int (*exchange)(int) = nullptr;  // MKL's, in place of `set`
    /// With no level allowed, even a region that names its count has one thread, as BLIS's do.
    int (*get_levels)() = nullptr;
    void (*set_levels)(int) = nullptr;
};
// Plain arrays, as workers may outlive this library's destructors.
std::array<ThreadControl, OneThreadHere::most_libraries> controls;
std::size_t control_count = 0;
std::atomic<int> admitted_callers = 0;

[[gnu::constructor]] void choose_kernel_at_load() {
    use_better_kernel(&control_count);
}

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

/// Some releases built on OpenMP ignore each thread's count once the application has set OpenBLAS's
/// own.
bool openblas_has_one_count() {
    const auto is_set = [](const int* flag) { return flag != nullptr && *flag != 0; };
    return openblas_has_own_threads() || is_set(&blas_is_num_threads_set_explicitly) ||
           is_set(&blas_num_threads_set);
}

void set_openblas_count(int count) {
    const OneThreadHere keeps_open_mp_count;
    openblas_set_num_threads(count);
}

/// Beyond its table, OpenBLAS ends the process, or soon writes outside a spare one.
int openblas_table_size() {
    constexpr int unlimited = std::numeric_limits<int>::max();
    constexpr int least = 50;
    if (openblas_get_config == nullptr) return unlimited;
    static const std::string& config = *new std::string(openblas_get_config());
    if (config.find("USE_TLS") != config.npos) return unlimited;  // a table for each thread
    const std::string_view key = "MAX_THREADS=";
    const std::size_t at = config.find(key);
    return at == config.npos ? least : std::max(least, 2 * std::stoi(&config[at + key.size()]));
}

/// Those of its threads, and one for the thread that calls it.
int buffers_of_openblas() {
    if (&blas_num_threads != nullptr) return blas_num_threads;
    return openblas_get_num_threads != nullptr ? openblas_get_num_threads() : 0;
}

bool openblas_threads_are_in_the_way() {
    return admitted_callers > openblas_table_size() - buffers_of_openblas();
}

bool has_blis() {
    return bli_thread_set_ways != nullptr;
}

bool blis_counts_by_thread() {
    return bli_info_get_enable_tls != nullptr && bli_info_get_enable_tls() != 0;
}

BlisCounts blis_counts() {
    return {bli_thread_get_num_threads(), bli_thread_get_jc_nt(), bli_thread_get_pc_nt(),
            bli_thread_get_ic_nt(),       bli_thread_get_jr_nt(), bli_thread_get_ir_nt()};
}

/// A count that is not set is -1.
int threads_of_loops(const BlisCounts& counts) {
    return std::accumulate(counts.begin() + 1, counts.end(), 1,
                           [](int all, int ways) { return all * std::max(1, ways); });
}

/// In recent releases each setter undoes the other, so the one that counts comes last.
void set_blis_counts(const BlisCounts& counts) {
    const auto [all, jc, pc, ic, jr, ir] = counts;
    bli_thread_set_num_threads(all);
    bli_thread_set_ways(jc, pc, ic, jr, ir);
    if (threads_of_loops(counts) == 1) bli_thread_set_num_threads(all);
}

/// Returns the counts as they were.
BlisCounts give_blis_one_thread() {
    const BlisCounts before = blis_counts();
    set_blis_counts({1, 1, 1, 1, 1, 1});
    return before;
}

}  // namespace

std::string description() {
    if (has_blis()) return fmt::format("BLIS {}", bli_info_get_version_str());
    if (openblas_get_config == nullptr) return MKL_Get_Max_Threads != nullptr ? "MKL" : "site BLAS";
    const std::string config = openblas_get_config();  // "OpenBLAS 0.3.21 DYNAMIC_ARCH ..."
    return fmt::format("{}, {} kernel", config.substr(0, config.find(' ', config.find(' ') + 1)),
                       openblas_get_corename());
}

std::optional<std::string> better_kernel() {
    return kernel_for_processor();
}

std::optional<int> threads() {
    for (const ThreadControl& control : controls) {
        if (control.exchange != nullptr) return control.get();
    }
    if (has_blis()) return std::max(bli_thread_get_num_threads(), threads_of_loops(blis_counts()));
    if (openblas_get_num_threads != nullptr) return openblas_get_num_threads();
    return {};
}

void set_threads(int count) {
    if (openblas_set_num_threads != nullptr) openblas_set_num_threads(count);
    if (MKL_Set_Num_Threads != nullptr) MKL_Set_Num_Threads(count);
    if (has_blis()) set_blis_counts({count, -1, -1, -1, -1, -1});
}

void find_thread_controls() {
    for (const std::string& path : loaded_libraries()) {
        void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        if (library == nullptr) continue;
        ThreadControl open_mp;
        look_up(library, "omp_get_max_threads", open_mp.get);
        look_up(library, "omp_set_num_threads", open_mp.set);
        // It came with OpenMP 5, which gives each thread its own levels.
        if (dlsym(library, "omp_get_supported_active_levels") != nullptr) {
            look_up(library, "omp_get_max_active_levels", open_mp.get_levels);
            look_up(library, "omp_set_max_active_levels", open_mp.set_levels);
        }
        ThreadControl mkl;
        look_up(library, "MKL_Get_Max_Threads", mkl.get);
        look_up(library, "MKL_Set_Num_Threads_Local", mkl.exchange);
        const bool has_open_mp = add_control(open_mp);
        if (!add_control(mkl) && !has_open_mp) dlclose(library);
    }
}

OneThreadHere::OneThreadHere() {
    if (blis_counts_by_thread()) of_blis_ = give_blis_one_thread();
    for (std::size_t i = 0; i < control_count; ++i) {
        const auto& [get, set, exchange, get_levels, set_levels] = controls[i];
        counts_[i] = exchange != nullptr ? exchange(1) : get();
        if (exchange == nullptr) set(1);
        if (set_levels == nullptr) continue;
        levels_[i] = get_levels();
        set_levels(0);
    }
}

OneThreadHere::~OneThreadHere() {
    for (std::size_t i = 0; i < control_count; ++i) {
        const auto& [get, set, exchange, get_levels, set_levels] = controls[i];
        exchange != nullptr ? void(exchange(counts_[i])) : set(counts_[i]);
        if (set_levels != nullptr) set_levels(levels_[i]);
    }
    if (of_blis_) set_blis_counts(*of_blis_);
}

namespace {

/// What the first of the scopes that now live has found.
struct {
    std::mutex mutex;
    int scopes = 0;
    int count = 0;
    std::optional<BlisCounts> of_blis;
} process_wide;

}  // namespace

OneThreadEverywhere::OneThreadEverywhere(bool beside_workers) {
    auto& [mutex, scopes, count, of_blis] = process_wide;
    const std::scoped_lock lock(mutex);
    if (scopes++ == 0) {
        if (has_blis() && !blis_counts_by_thread()) of_blis = give_blis_one_thread();
        count = openblas_has_one_count() ? openblas_get_num_threads() : 0;
        if (count > 1) set_openblas_count(1);
    }
    if (beside_workers && count > 0 && openblas_threads_are_in_the_way()) stop_threads();
}

OneThreadEverywhere::~OneThreadEverywhere() {
    auto& [mutex, scopes, count, of_blis] = process_wide;
    const std::scoped_lock lock(mutex);
    if (--scopes > 0) return;
    if (count > 1) set_openblas_count(count);
    if (of_blis) set_blis_counts(*std::exchange(of_blis, {}));
}

void stop_threads() {
    if (openblas_has_own_threads() && blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

// Recent releases keep one for the calling thread too.
int buffers_for_restart() {
    const bool stopped = &blas_server_avail != nullptr && blas_server_avail == 0;
    return stopped && openblas_has_own_threads() ? openblas_get_num_threads() : 0;
}

// A guest cannot end the threads, as the application may be using them.
int admit_callers(int wanted, bool owns_process) {
    const bool can_be_ended = openblas_has_own_threads() && blas_thread_shutdown_ != nullptr;
    const int kept = owns_process && can_be_ended ? 1 : buffers_of_openblas();
    return admitted_callers = std::min(wanted, openblas_table_size() - kept);
}

std::size_t buffer_bytes() {
    return blas_memory_alloc != nullptr ? openblas_buffer_bytes : 0;
}

// OpenBLAS keeps a freed buffer for whichever thread needs one next.
void reserve_buffers(int count) {
    if (blas_memory_alloc == nullptr || blas_memory_free == nullptr) return;
    admitted_callers =
        std::max(admitted_callers.load(), count);  // an application's StarPU asks no leave
    const int for_restart = buffers_for_restart();
    std::optional<OneThreadEverywhere> ends_threads;
    if (for_restart == 0 && openblas_threads_are_in_the_way()) ends_threads.emplace();
    std::vector<void*> buffers(std::min(count + for_restart, openblas_table_size()));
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
