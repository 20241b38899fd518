#include "runtime/machine/this_process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <future>
#include <vector>

#include "runtime/base/error.hpp"
#include "runtime/base/thread_id.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::this_process {
namespace {

constexpr std::chrono::seconds longest_own_task{60};
constexpr std::chrono::seconds patience_with_users_code{3};

constinit Gate for_own_code;
constinit Gate for_users_code;
std::atomic<pid_t> watched_process = 0;
std::atomic<void (*)()> pause_gpus = nullptr;
std::atomic<int> calls_under_way = 0;
thread_local int tasks_entered = 0;
thread_local bool ends_process = false;

/// As a library's destructor, it runs after the application's own and before BLAS's.
[[gnu::destructor]] void stop_workers() {
    if (watched_process != getpid() || std::exchange(ends_process, true)) return;
    for_own_code.close(longest_own_task);
    for_users_code.close(patience_with_users_code);
}

/// A GPU's workers call CUDA between tasks too. StarPU does not say when they have paused.
void stop_gpu_workers() {
    if (watched_process != getpid() || pause_gpus == nullptr || ends_process) return;
    stop_workers();
    if (auto* const pause = pause_gpus.load()) pause();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

/// cuBLAS adds exit handlers at its first calls, and those run before ours. An exit destroys its
/// own thread's objects earlier still.
struct MainThreadsEnd {
    ~MainThreadsEnd() {
        if (calls_under_way > 0 && thread_id() == getpid()) stop_gpu_workers();
    }
};

[[gnu::constructor]] void watch_main_thread() {
    if (thread_id() != getpid()) return;
    thread_local const MainThreadsEnd end;
}

void require_threads(int count) {
    std::vector<std::jthread> threads;
    std::promise<void> all_started;  // its end lets them go
    const std::shared_future<void> end = all_started.get_future();
    try {
        while (std::ssize(threads) < count) threads.emplace_back([end] { end.wait(); });
    } catch (const std::system_error& error) {
        fail(Fault::out_of_memory, "the runtime needs {} threads, and could start {}: {}", count,
             threads.size(), error.code().message());
    }
}

std::size_t stack_bytes() {
    pthread_attr_t defaults;
    std::size_t bytes = 0;
    pthread_getattr_default_np(&defaults);
    pthread_attr_getstacksize(&defaults, &bytes);
    pthread_attr_destroy(&defaults);
    return bytes;
}

}  // namespace

Gate::Pass enter_library() {
    return Gate::Pass(for_own_code);
}

TaskScope::TaskScope(int rounding, bool users_code)
    : pass_(users_code ? for_users_code : for_own_code), rounding_(rounding) {
    ++tasks_entered;
}

TaskScope::~TaskScope() {
    --tasks_entered;
}

bool inside_task() {
    return tasks_entered > 0;
}

void watch() {
    if (watched_process.exchange(getpid()) == 0) {
        pthread_atfork(
            before_fork, [] { after_fork(false); }, [] { after_fork(true); });
    }
}

void watch_gpu_workers(void (*pause)()) {
    pause_gpus = pause;
    watch_main_thread();
    // Registered after CUDA's own handler, so that it runs before it.
    static std::atomic_flag registered;
    if (pause != nullptr && !registered.test_and_set()) std::atexit(stop_gpu_workers);
}

void note_calls_under_way(bool begin) {
    calls_under_way += begin ? 1 : -1;
}

bool exiting() {
    return ends_process;
}

void before_fork() {
    for_own_code.close(longest_own_task);
    host_blas::stop_threads();
}

void after_fork(bool in_child) {
    in_child ? for_own_code.open_in_child() : for_own_code.open();
}

void require_room(int threads, int blas_callers) {
    constexpr std::size_t malloc_arena = std::size_t{64} << 20;  // glibc maps one for each thread
    const int buffers = blas_callers + host_blas::buffers_for_restart();
    const std::size_t needed =
        threads * (stack_bytes() + malloc_arena) + buffers * host_blas::buffer_bytes();
    if (const std::size_t room = available_address_space(); room < needed) {
        fail(Fault::out_of_memory,
             "the runtime needs {} of address space to start, and the limit (ulimit -v) leaves {}",
             format_bytes(double(needed)), format_bytes(double(room)));
    }
    require_threads(threads);
    host_blas::reserve_buffers(blas_callers);
}

}  // namespace inlay::this_process
