#pragma once
// OpenBLAS picks its kernel by the processor's model number, and takes a model that is newer than
// itself for a Pentium 4. The drop-ins mend that too, without the library.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <thread>

#include "runtime/base/loaded_libraries.hpp"
#include "runtime/base/thread_id.hpp"
#include "runtime/machine/scoped_environment.hpp"

// Weak, because a site may link another BLAS, and an application need not be Python.
// NOLINTBEGIN(readability-identifier-naming,readability-redundant-declaration)
extern "C" {
[[gnu::weak]] char* openblas_get_corename();
[[gnu::weak]] int openblas_get_parallel();
[[gnu::weak]] void gotoblas_dynamic_init();
[[gnu::weak]] void gotoblas_dynamic_quit();
[[gnu::weak]] extern int blas_server_avail;
[[gnu::weak]] extern int blas_num_threads;
[[gnu::weak]] void* blas_memory_alloc(int);
[[gnu::weak]] void blas_memory_free(void*);
}
// NOLINTEND(readability-identifier-naming,readability-redundant-declaration)

namespace inlay::host_blas {

/// The address space that each thread inside OpenBLAS needs on x86-64. It is less elsewhere.
constexpr std::size_t openblas_buffer_bytes = std::size_t{129} << 20;

inline bool openblas_has_own_threads() {
    return openblas_get_parallel != nullptr && openblas_get_parallel() == 1;
}

/// The value of OPENBLAS_CORETYPE that this processor needs, if OpenBLAS is on a generic kernel.
inline std::optional<std::string> kernel_for_processor() {
#ifdef __x86_64__
    if (openblas_get_corename == nullptr) return {};
    const std::string picked = openblas_get_corename();
    if (picked != "Prescott" && picked != "Katmai" && picked != "generic") return {};
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vl")) return "SKYLAKEX";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "HASWELL";
#endif
    return {};
}

/// A call that is under way would multiply by one kernel what it has packed for another. So a
/// change of kernel needs one of three proofs that there is none.
namespace idle {

/// The linker lists libraries as it loads them, and no other thread can use one until the
/// constructors of all that came with it have run.
inline bool was_loaded_with(const void* library) {
    const auto path_of = [](const void* address) {
        Dl_info found{};
        return dladdr(address, &found) != 0 ? std::string(found.dli_fname) : std::string();
    };
    const std::vector<std::string> loaded = loaded_libraries();
    const auto rest = std::find(loaded.begin(), loaded.end(), path_of(library));
    return std::find(rest, loaded.end(), path_of(openblas_get_corename())) != loaded.end();
}

/// For each other thread, how often it has left its core. Empty for one that is not asleep.
inline std::map<std::string, std::string> naps_of_other_threads() {
    std::map<std::string, std::string> naps;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
        if (thread.path().filename() == std::to_string(thread_id())) continue;
        std::string& counts = naps[thread.path()];
        bool asleep = false;
        std::ifstream status(thread.path() / "status");
        for (std::string line; std::getline(status, line);) {
            asleep = asleep || line.starts_with("State:\tS");
            if (asleep && line.find("ctxt_switches") != line.npos) counts += line;
        }
    }
    return naps;
}

inline int own_threads() {
    const bool started = &blas_server_avail != nullptr && blas_server_avail != 0;
    return started && openblas_has_own_threads() ? blas_num_threads - 1 : 0;
}

inline bool process_has_one_thread() {
    return std::ssize(naps_of_other_threads()) == own_threads();
}

/// An import holds Python's lock, so no thread can begin a call. One that is in a call never
/// sleeps, unless another runs for it.
inline bool python_threads_are_held() {
    const auto holds = [](const char* name) {
        auto* const ask = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, name));
        return ask != nullptr && ask() != 0;
    };
    const bool has_no_lock = dlsym(RTLD_DEFAULT, "_Py_DecRefShared") != nullptr;
    if (has_no_lock || !holds("Py_IsInitialized") || !holds("PyGILState_Check")) return false;
    const auto is_awake = [](const auto& thread) { return thread.second.empty(); };
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    while (std::chrono::steady_clock::now() < deadline) {
        const auto naps = naps_of_other_threads();
        if (std::ranges::none_of(naps, is_awake) && naps == naps_of_other_threads()) return true;
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return false;
}

/// OpenBLAS's threads choose a kernel too if they find none, until its first buffer is mapped.
/// It would wait for ever for the room.
inline bool own_threads_have_chosen() {
    if (own_threads() == 0) return true;
    const std::size_t bytes = (own_threads() + 1) * openblas_buffer_bytes;
    void* const room = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return false;  // NOLINT(performance-no-int-to-ptr)
    munmap(room, bytes);
    blas_memory_free(blas_memory_alloc(0));
    return true;
}

}  // namespace idle

/// Has OpenBLAS choose again, unless the user has chosen. For the constructor of the library that
/// holds this address.
inline void use_better_kernel(const void* library) noexcept {
    try {
        const auto better = kernel_for_processor();
        if (!better || std::getenv("OPENBLAS_CORETYPE") != nullptr ||
            gotoblas_dynamic_init == nullptr)
            return;
        const bool is_idle = idle::was_loaded_with(library) || idle::process_has_one_thread() ||
                             idle::python_threads_are_held();
        if (!is_idle || !idle::own_threads_have_chosen()) return;
        const ScopedEnvironment choice({{"OPENBLAS_CORETYPE", *better}});
        gotoblas_dynamic_quit();
        gotoblas_dynamic_init();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a runtime names the kernel
    }
}

}  // namespace inlay::host_blas
