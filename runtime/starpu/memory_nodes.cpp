#include "runtime/starpu/memory_nodes.hpp"

#include <starpu.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/machine/host_memory.hpp"
#include "runtime/starpu/executor.hpp"

namespace inlay {
namespace {

static_assert(MemoryNodes::host == STARPU_MAIN_RAM);
constexpr std::size_t relay_bytes = std::size_t{16} << 20;
MemoryNodes* the_nodes = nullptr;

}  // namespace

MemoryNodes& MemoryNodes::current() {
    return *the_nodes;
}

MemoryNodes::MemoryNodes(const Resources& resources, Recorder& recorder, Links lossy)
    : resources_(resources), recorder_(recorder), lossy_(std::move(lossy)) {
    constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
    pools_.push_back(std::make_unique<MemoryPool>(host_memory_source(gpu_count() > 0), unlimited));
    for (const Resources::Gpu& used : resources.gpus) {
        pools_.push_back(
            std::make_unique<MemoryPool>(gpu::memory_source(used.device), used.memory));
        annexes_.push_back(
            std::make_unique<MemoryPool>(gpu::mapped_memory_source(used.device), unlimited));
        least_gpu_memory_ = std::min<std::size_t>(least_gpu_memory_, used.memory);
    }
    if (!lossy_.empty()) {
        relay_ = pool(no_gpu).allocate_lasting(relay_bytes);
        if (relay_ == nullptr) throw std::bad_alloc();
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

// StarPU aborts if an interface refuses a link, so the way through the host is taken here.
int MemoryNodes::copy(Lines from, Lines to, std::size_t width, std::size_t lines,
                      void* event) const {
    const auto directly = [](Lines source, Lines target, std::size_t length, std::size_t count,
                             void* async) {
        return starpu_interface_copy2d(source.address, 0, source.node, target.address, 0,
                                       target.node, length, count,
                                       count > 1 ? source.pitch : length,
                                       count > 1 ? target.pitch : length, async) != 0;
    };
    const bool relayed = lossy_.contains(std::minmax({gpu_of(from.node), gpu_of(to.node)}));
    const std::size_t most_width = relayed ? std::min(width, relay_bytes) : width;
    const std::size_t most_lines = std::max(from.pitch, to.pitch) > gpu::largest_pitch ? 1
                                   : relayed ? relay_bytes / std::max<std::size_t>(most_width, 1)
                                             : lines;
    bool under_way = false;
    for (std::size_t line = 0; line < lines; line += most_lines) {
        for (std::size_t byte = 0; byte < width; byte += most_width) {
            const auto piece_of = [&](Lines all) {
                return Lines{all.node, all.address + line * all.pitch + byte, all.pitch};
            };
            const std::size_t length = std::min(most_width, width - byte);
            const std::size_t count = std::min(most_lines, lines - line);
            if (!relayed) {
                under_way =
                    directly(piece_of(from), piece_of(to), length, count, event) || under_way;
                continue;
            }
            const std::scoped_lock lock(relay_mutex_);
            const Lines relay{host, reinterpret_cast<std::uintptr_t>(relay_), length};
            directly(piece_of(from), relay, length, count, nullptr);
            directly(relay, piece_of(to), length, count, nullptr);
        }
    }
    starpu_interface_data_copy(from.node, to.node, width * lines);
    // StarPU destroys its event only for a copy that it has had to wait for.
    return under_way || (relayed && event != nullptr) ? -EAGAIN : 0;
}

void* MemoryNodes::allocate(unsigned node, std::size_t bytes, bool lasting) const {
    const int gpu = gpu_of(node);
    const auto from_pool = [&] {
        return lasting ? pool(gpu).allocate_lasting(bytes) : pool(gpu).allocate(bytes);
    };
    void* data = from_pool();
    if (gpu == no_gpu) return data;
    while (data == nullptr && evict_ && evict_(gpu)) data = from_pool();
    if (data != nullptr || !is_jammed(gpu)) return data;
    data = from_pool();  // the last task may have ended since
    return data != nullptr ? data : annexes_[gpu]->allocate(bytes);
}

void* MemoryNodes::allocate_at_once(int gpu, std::size_t bytes) const {
    void* const data = pool(gpu).allocate(bytes);
    return data != nullptr || gpu == no_gpu ? data : annexes_[gpu]->allocate(bytes);
}

void MemoryNodes::release(unsigned node, void* data) const {
    const int gpu = gpu_of(node);
    (gpu != no_gpu && annexes_[gpu]->gave(data) ? *annexes_[gpu] : pool(gpu)).release(data);
}

bool MemoryNodes::is_jammed(int gpu) const {
    const auto has_room = [&](const Operand& operand) { return operand.buffer->has_room_on(gpu); };
    const auto will_end = [&](const auto& taken) {
        return taken.second == gpu && std::ranges::all_of(taken.first->operands, has_room);
    };
    const auto can_leave = [&](const Buffer* buffer) { return buffer->can_leave(gpu); };
    const std::scoped_lock lock(mutex_);
    return std::ranges::none_of(taken_, will_end) && std::ranges::none_of(buffers_, can_leave);
}

void MemoryNodes::note_made(const Buffer& buffer) {
    if (gpu_count() == 0) return;
    const std::scoped_lock lock(mutex_);
    buffers_.insert(&buffer);
}

void MemoryNodes::note_destroyed(const Buffer& buffer) {
    if (gpu_count() == 0) return;
    const std::scoped_lock lock(mutex_);
    buffers_.erase(&buffer);
}

void MemoryNodes::note_taken(const Task& task, int gpu) {
    const std::scoped_lock lock(mutex_);
    taken_.emplace_back(&task, gpu);
}

void MemoryNodes::note_ended(const Task& task) {
    if (gpu_count() == 0) return;
    const std::scoped_lock lock(mutex_);
    std::erase_if(taken_, [&](const auto& taken) { return taken.first == &task; });
}

int MemoryNodes::gpu_of(unsigned node) const {
    const auto found = std::find(nodes_.begin(), nodes_.end(), node);
    return found == nodes_.end() ? no_gpu : int(found - nodes_.begin());
}

int MemoryNodes::gpu_with_id(int id) const {
    const auto has_it = [&](const Resources::Gpu& used) { return used.device.id == id; };
    return int(std::ranges::find_if(resources_.gpus, has_it) - resources_.gpus.begin());
}

void MemoryNodes::trim_pools(bool sparing) const {
    constexpr std::size_t for_short_calls = std::size_t{512} << 20;
    if (!sparing) pool(no_gpu).trim();
    for (int gpu = 0; gpu < gpu_count(); ++gpu) {
        pool(gpu).trim(sparing ? for_short_calls : 0);
        annexes_[gpu]->trim();
    }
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
