#pragma once

#include <atomic>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "runtime/machine/resources.hpp"
#include "runtime/trace/recorder.hpp"

namespace inlay {

/// The memories of the host and of its GPUs, each with its pool. StarPU calls each a node.
class MemoryNodes {
public:
    static constexpr unsigned host = 0;
    /// For StarPU's callbacks that allocate and copy, which carry no context.
    static MemoryNodes& current();

    MemoryNodes(const Resources& resources, Recorder& recorder);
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
    void trim_pools() const;

    /// What may be filled on this GPU now, beside what the host program has allocated there.
    [[nodiscard]] std::size_t room_on(int gpu) const;
    /// The least of that, as of the start or the last refresh.
    [[nodiscard]] std::size_t least_gpu_memory() const { return least_gpu_memory_; }
    /// Takes account of what the host program has allocated or freed since.
    void refresh_gpu_memory();

    /// `evict(gpu)` is tried when a GPU's pool is full, and says whether it freed something.
    void when_full(std::function<bool(int)> evict) { evict_ = std::move(evict); }
    [[nodiscard]] bool make_room(unsigned node) const;

    [[nodiscard]] Recorder& recorder() const { return recorder_; }
    /// Bytes a second between two nodes, when nothing else moves.
    [[nodiscard]] double link_rate(unsigned from, unsigned to) const;

private:
    const Resources& resources_;
    Recorder& recorder_;
    std::vector<std::unique_ptr<MemoryPool>> pools_;
    std::vector<unsigned> nodes_;
    std::function<bool(int)> evict_;
    std::atomic<std::size_t> least_gpu_memory_ = std::numeric_limits<std::size_t>::max();
};

}  // namespace inlay
