#pragma once
// Which GPU holds what, and the rules that follow. The stand-in and the split card both keep one.

#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

// Each library has its own, as one may stand before the other.
#pragma GCC visibility push(hidden)
namespace inlay::test {

[[noreturn]] void misuse(const char* format, auto... values) {
    std::fputs("misuse of a GPU: ", stderr);
    std::fprintf(stderr, format, values...);
    std::fputs("\n", stderr);
    std::abort();
}

inline int number_in_environment(const char* name, int otherwise) {
    const char* const text = std::getenv(name);
    return text == nullptr ? otherwise : std::stoi(text);
}

/// What cudaSetDevice last chose on this thread.
inline thread_local int current_gpu = 0;

inline void require_current(int gpu, const char* what) {
    if (gpu != current_gpu)
        misuse("%s of GPU %d is used while GPU %d is current", what, gpu, current_gpu);
}

struct Allocation {
    const std::byte* start;
    std::size_t bytes;
    cudaMemoryType type;
    int gpu;
    bool imported = false;  ///< From another process.
    bool freed = false;

    [[nodiscard]] bool counts_against(int card) const {
        return type == cudaMemoryTypeDevice && gpu == card && !imported && !freed;
    }
};

class Ledger {
public:
    void enter(const Allocation& allocation) {
        const std::scoped_lock lock(mutex_);
        by_start_.insert_or_assign(allocation.start, allocation);
    }
    bool strike(const void* start) {
        const std::scoped_lock lock(mutex_);
        return by_start_.erase(static_cast<const std::byte*>(start)) > 0;
    }
    /// One that has any of these bytes.
    [[nodiscard]] std::optional<Allocation> find(const void* data, std::size_t bytes = 1) const {
        const auto* const first = static_cast<const std::byte*>(data);
        const std::scoped_lock lock(mutex_);
        const auto found = by_start_.lower_bound(first + bytes - 1);
        if (found == by_start_.end() || found->first + found->second.bytes <= first) return {};
        return found->second;
    }
    [[nodiscard]] std::size_t held_on(int gpu) const {
        const std::scoped_lock lock(mutex_);
        std::size_t held = 0;
        for (const auto& [start, allocation] : by_start_)
            held += allocation.counts_against(gpu) ? allocation.bytes : 0;
        return held;
    }

    /// The GPU whose own memory this is, if any. `user` must stay within one live allocation.
    std::optional<int> owner(const void* data, std::size_t bytes, const char* user) const {
        const std::optional<Allocation> found = find(data);
        if (!found) return {};
        if (found->freed) misuse("%s uses memory that has been freed", user);
        if (static_cast<const std::byte*>(data) + bytes > found->start + found->bytes)
            misuse("%s runs past the end of an allocation", user);
        return found->type == cudaMemoryTypeDevice ? std::optional(found->gpu) : std::nullopt;
    }
    /// Inlay never lets a kernel reach into another GPU, even where the link would allow it.
    void require_on(int gpu, const void* data, const char* user) const {
        if (const int holder = owner(data, 1, user).value_or(gpu); holder != gpu)
            misuse("%s on GPU %d uses memory of GPU %d", user, gpu, holder);
    }
    /// CUDA takes on trust which GPU each end of such a copy is on.
    void require_peers(const void* to, int target, const void* from, int source) const {
        require_on(target, to, "a copy between peers");
        require_on(source, from, "a copy between peers");
    }

private:
    mutable std::mutex mutex_;
    std::map<const std::byte*, Allocation, std::greater<>> by_start_;
};

/// It outlives the libraries that free memory at exit.
inline Ledger& ledger() {
    static Ledger& only = *new Ledger;
    return only;
}

}  // namespace inlay::test
#pragma GCC visibility pop
