#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <mutex>

namespace inlay {

/// Carves buffers out of slabs that it keeps. Asking the system for each temporary would cost
/// page faults on the host and a device-wide wait on a GPU.
/// The slabs, with the gaps in them, never pass the capacity.
class MemoryPool {
public:
    struct Source {
        std::function<void*(std::size_t)> allocate;  ///< Null when there is no memory.
        std::function<void(void*, std::size_t)> release;
        std::function<void(void*, std::size_t)> prepare{};  ///< Does the work of a first use.
    };

    MemoryPool(Source source, std::size_t capacity);
    MemoryPool(const MemoryPool&) = delete;
    MemoryPool& operator=(const MemoryPool&) = delete;
    ~MemoryPool();

    /// Null when the capacity or the source is exhausted.
    void* allocate(std::size_t bytes);
    /// As `allocate`, but a large buffer goes straight back to the source when released.
    void* allocate_lasting(std::size_t bytes);
    void release(void* data);
    /// Whether this is one of the buffers that it has handed out.
    [[nodiscard]] bool gave(void* data) const;

    /// Whether it holds one free stretch of this size.
    [[nodiscard]] bool has_room(std::size_t bytes);
    /// Makes sure of one. False if it cannot be had. With `touched`, its first use costs no more.
    bool reserve(std::size_t bytes, bool touched = false);
    /// Returns the unused slabs to the source, but for up to `spared` bytes of them.
    void trim(std::size_t spared = 0);

    struct Usage {
        std::size_t capacity = 0;
        std::size_t held = 0;  ///< Taken from the source.
        std::size_t used = 0;  ///< Handed out.
        std::size_t peak_held = 0;
    };
    [[nodiscard]] Usage usage() const;
    /// The most that was handed out at once, since this was last asked.
    std::size_t take_peak_used();

private:
    struct Slab {
        std::byte* base;
        std::size_t size;
        bool kept;
        std::map<std::size_t, std::size_t> holes;  // offset to length

        [[nodiscard]] bool unused() const {
            return !holes.empty() && holes.begin()->second == size;
        }
    };
    using SlabRef = std::list<Slab>::iterator;
    struct Stretch {
        SlabRef slab;
        std::size_t offset;
        std::size_t size;
    };

    Stretch tightest_hole(std::size_t bytes);
    Stretch add_slab(std::size_t bytes, bool kept);
    void* take(Stretch hole, std::size_t bytes);
    SlabRef drop(SlabRef slab);
    void drop_unused(std::size_t spared = 0);

    Source source_;
    mutable std::mutex mutex_;
    std::list<Slab> slabs_;
    std::map<void*, Stretch> taken_;
    Usage usage_;
    std::size_t peak_used_ = 0;
};

}  // namespace inlay
