#pragma once

#include <atomic>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_set>
#include <vector>

#include "runtime/machine/resources.hpp"
#include "runtime/trace/recorder.hpp"

namespace inlay {

class Buffer;
struct Task;

/// The memories of the host and of its GPUs, each with its pool. StarPU calls each a node.
///
/// A task keeps the operands that it has while it asks for the next, and StarPU asks for ever. So
/// a GPU is *jammed* if none of its tasks has room for all its operands, and nothing on it can be
/// evicted. The buffer that is asked for then goes in its *annex*: host memory that kernels reach
/// over the bus.
class MemoryNodes {
public:
    static constexpr unsigned host = 0;
    /// For StarPU's callbacks that allocate and copy, which carry no context.
    static MemoryNodes& current();

    /// Pairs of the rank's GPUs, the lower first.
    using Links = std::set<std::pair<int, int>>;

    MemoryNodes(const Resources& resources, Recorder& recorder, Links lossy);
    MemoryNodes(const MemoryNodes&) = delete;
    MemoryNodes& operator=(const MemoryNodes&) = delete;
    ~MemoryNodes();
    /// Learns StarPU's numbers for the nodes, once it runs.
    void find_nodes();

    [[nodiscard]] int gpu_count() const { return int(resources_.gpus.size()); }
    /// Of a GPU, or of the host with `no_gpu`.
    [[nodiscard]] unsigned node_of(int gpu) const { return gpu == no_gpu ? host : nodes_[gpu]; }
    /// The same for a policy's name of a memory. Throws if there is no such GPU.
    [[nodiscard]] unsigned node_named(sched::Memory memory) const;
    [[nodiscard]] int gpu_of(unsigned node) const;
    /// The GPU that has this ordinal of the vendor's.
    [[nodiscard]] int gpu_with_id(int id) const;
    [[nodiscard]] MemoryPool& pool(int gpu) const { return *pools_.at(gpu + 1); }
    /// With `sparing`, only the GPUs' pools, and each keeps enough for short calls.
    void trim_pools(bool sparing = false) const;

    /// For a buffer's copy on this node. Null if StarPU is to evict something, and ask again.
    [[nodiscard]] void* allocate(unsigned node, std::size_t bytes, bool lasting) const;
    /// For one who cannot ask again: in the annex, if the GPU's pool is full.
    [[nodiscard]] void* allocate_at_once(int gpu, std::size_t bytes) const;
    void release(unsigned node, void* data) const;

    /// From these it knows when a GPU is jammed.
    void note_made(const Buffer& buffer);
    void note_destroyed(const Buffer& buffer);
    void note_taken(const Task& task, int gpu);
    void note_ended(const Task& task);

    /// What may be filled on this GPU now, beside what the host program has allocated there.
    [[nodiscard]] std::size_t room_on(int gpu) const;
    /// The least of that, as of the start or the last refresh.
    [[nodiscard]] std::size_t least_gpu_memory() const { return least_gpu_memory_; }
    /// Takes account of what the host program has allocated or freed since.
    void refresh_gpu_memory();

    /// `evict(gpu)` is tried when a GPU's pool is full, and says whether it freed something.
    void when_full(std::function<bool(int)> evict) { evict_ = std::move(evict); }

    [[nodiscard]] Recorder& recorder() const { return recorder_; }
    /// Bytes a second between two nodes, when nothing else moves.
    [[nodiscard]] double link_rate(unsigned from, unsigned to) const;

    struct Lines {
        unsigned node;
        std::uintptr_t address;
        std::size_t pitch;  ///< In bytes.
    };
    /// As starpu_interface_copy2d, but for any pitch, and through the host where a link loses data.
    int copy(Lines from, Lines to, std::size_t width, std::size_t lines, void* event) const;

private:
    [[nodiscard]] bool is_jammed(int gpu) const;

    const Resources& resources_;
    Recorder& recorder_;
    std::vector<std::unique_ptr<MemoryPool>> pools_;
    std::vector<std::unique_ptr<MemoryPool>> annexes_;
    std::vector<unsigned> nodes_;
    Links lossy_;
    void* relay_ = nullptr;  // on the host, for the copies that would use those links
    mutable std::mutex relay_mutex_;
    std::function<bool(int)> evict_;
    std::atomic<std::size_t> least_gpu_memory_ = std::numeric_limits<std::size_t>::max();

    mutable std::mutex mutex_;
    std::unordered_set<const Buffer*> buffers_;
    std::vector<std::pair<const Task*, int>> taken_;  // by a worker of this GPU
};

}  // namespace inlay
