#include "runtime/starpu/memory_nodes.hpp"

#include <starpu.h>

#include <algorithm>
#include <cmath>

#include "runtime/base/clock.hpp"
#include "runtime/base/error.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay {
namespace {

static_assert(MemoryNodes::host == STARPU_MAIN_RAM);
MemoryNodes* the_nodes = nullptr;

}  // namespace

MemoryNodes& MemoryNodes::current() {
    return *the_nodes;
}

MemoryNodes::MemoryNodes(const Resources& resources, Recorder& recorder)
    : resources_(resources), recorder_(recorder) {
    pools_.push_back(std::make_unique<MemoryPool>(
        simulated ? gpu::memory_source({}) : host_memory_source(gpu_count() > 0),
        std::numeric_limits<std::size_t>::max()));
    for (const Resources::Gpu& used : resources.gpus) {
        pools_.push_back(
            std::make_unique<MemoryPool>(gpu::memory_source(used.device), used.memory));
        least_gpu_memory_ = std::min<std::size_t>(least_gpu_memory_, used.memory);
    }
    the_nodes = this;
}

MemoryNodes::~MemoryNodes() {
    the_nodes = nullptr;
}

void MemoryNodes::find_nodes() {
    for (const Resources::Gpu& used : resources_.gpus) {
        nodes_.push_back(starpu_worker_get_memory_node(
            starpu_worker_get_by_devid(STARPU_CUDA_WORKER, used.device.id)));
    }
    // Otherwise StarPU takes each link to be shared by all GPUs, and its policies shun most of
    // them.
    for (int bus = 0; !resources_.joined && bus < starpu_bus_get_count(); ++bus)
        starpu_bus_set_ngpus(bus, 1);
}

unsigned MemoryNodes::node_named(sched::Memory memory) const {
    require(!memory || (*memory >= 0 && *memory < gpu_count()), "there is no GPU {}",
            memory.value_or(0));
    return node_of(memory.value_or(no_gpu));
}

// Inlay gives StarPU twice the rate, in MB/s, because it halves that in its predictions.
double MemoryNodes::link_rate(unsigned from, unsigned to) const {
    if (from == to) return HUGE_VAL;
    return starpu_transfer_bandwidth(from, to) * 1e6 / (resources_.joined ? 1 : 2);
}

bool MemoryNodes::make_room(unsigned node) const {
    return node != host && evict_ && evict_(gpu_of(node));
}

int MemoryNodes::gpu_of(unsigned node) const {
    const auto found = std::find(nodes_.begin(), nodes_.end(), node);
    return found == nodes_.end() ? no_gpu : int(found - nodes_.begin());
}

int MemoryNodes::gpu_with_id(int id) const {
    const auto has_it = [&](const Resources::Gpu& used) { return used.device.id == id; };
    return int(std::ranges::find_if(resources_.gpus, has_it) - resources_.gpus.begin());
}

void MemoryNodes::trim_pools() const {
    for (const auto& pool : pools_) pool->trim();
}

std::size_t MemoryNodes::room_on(int gpu) const {
    const Resources::Gpu& used = resources_.gpus[gpu];
    constexpr std::size_t for_kernels = std::size_t{128} << 20;
    const std::size_t room = pool(gpu).usage().held + gpu::open(used.device);
    return std::min(used.memory, room - std::min(room, for_kernels));
}

void MemoryNodes::refresh_gpu_memory() {
    std::size_t least = std::numeric_limits<std::size_t>::max();
    for (int gpu = 0; gpu < gpu_count(); ++gpu) least = std::min(least, room_on(gpu));
    least_gpu_memory_ = least;
}

}  // namespace inlay
