#include "runtime/base/memory_pool.hpp"

#include <algorithm>
#include <utility>

namespace inlay {
namespace {

constexpr std::size_t alignment = 256;  // what cudaMalloc gives
constexpr std::size_t smallest_slab = std::size_t{32} << 20;
constexpr std::size_t smallest_own_slab = std::size_t{4} << 20;

std::size_t aligned(std::size_t bytes) {
    return (std::max<std::size_t>(bytes, 1) + alignment - 1) / alignment * alignment;
}

}  // namespace

MemoryPool::MemoryPool(Source source, std::size_t capacity) : source_(std::move(source)) {
    usage_.capacity = capacity;
}

MemoryPool::~MemoryPool() {
    while (!slabs_.empty()) drop(slabs_.begin());
}

MemoryPool::Stretch MemoryPool::tightest_hole(std::size_t bytes) {
    Stretch best{slabs_.end(), 0, 0};
    for (auto slab = slabs_.begin(); slab != slabs_.end(); ++slab) {
        for (const auto& [offset, size] : slab->holes) {
            if (size >= bytes && (best.size == 0 || size < best.size)) best = {slab, offset, size};
        }
    }
    return best;
}

MemoryPool::Stretch MemoryPool::add_slab(std::size_t bytes, bool kept) {
    for (const bool last_try : {false, true}) {
        if (last_try) drop_unused();
        const std::size_t size = kept && !last_try ? std::max(bytes, smallest_slab) : bytes;
        if (size > usage_.capacity - usage_.held) continue;
        if (void* base = source_.allocate(size)) {
            usage_.held += size;
            usage_.peak_held = std::max(usage_.peak_held, usage_.held);
            slabs_.push_front({static_cast<std::byte*>(base), size, kept, {{0, size}}});
            return {slabs_.begin(), 0, size};
        }
    }
    return {slabs_.end(), 0, 0};
}

void* MemoryPool::take(Stretch hole, std::size_t bytes) {
    if (hole.size == 0) return nullptr;
    hole.slab->holes.erase(hole.offset);
    if (hole.size > bytes) hole.slab->holes[hole.offset + bytes] = hole.size - bytes;
    void* data = hole.slab->base + hole.offset;
    taken_[data] = {hole.slab, hole.offset, bytes};
    usage_.used += bytes;
    peak_used_ = std::max(peak_used_, usage_.used);
    return data;
}

void* MemoryPool::allocate(std::size_t bytes) {
    bytes = aligned(bytes);
    const std::scoped_lock lock(mutex_);
    if (bytes > usage_.capacity - usage_.used) return nullptr;
    const Stretch hole = tightest_hole(bytes);
    return take(hole.size > 0 ? hole : add_slab(bytes, true), bytes);
}

void* MemoryPool::allocate_lasting(std::size_t bytes) {
    if (bytes >= smallest_own_slab) {
        const std::scoped_lock lock(mutex_);
        if (aligned(bytes) > usage_.capacity - usage_.used) return nullptr;
        if (void* data = take(add_slab(aligned(bytes), false), aligned(bytes))) return data;
    }
    return allocate(bytes);
}

void MemoryPool::release(void* data) {
    const std::scoped_lock lock(mutex_);
    auto [slab, offset, size] = taken_.extract(data).mapped();
    usage_.used -= size;
    auto& holes = slab->holes;
    if (const auto next = holes.find(offset + size); next != holes.end()) {
        size += next->second;
        holes.erase(next);
    }
    const auto hole = holes.emplace(offset, size).first;
    if (hole != holes.begin()) {
        if (const auto previous = std::prev(hole); previous->first + previous->second == offset) {
            previous->second += size;
            holes.erase(hole);
        }
    }
    if (!slab->kept) drop(slab);
}

bool MemoryPool::gave(void* data) const {
    const std::scoped_lock lock(mutex_);
    return taken_.contains(data);
}

bool MemoryPool::has_room(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    return tightest_hole(aligned(bytes)).size > 0;
}

bool MemoryPool::reserve(std::size_t bytes, bool touched) {
    const std::scoped_lock lock(mutex_);
    if (tightest_hole(aligned(bytes)).size > 0) return true;
    drop_unused();
    const Stretch added = add_slab(aligned(bytes), true);
    if (added.size > 0 && touched && source_.prepare) source_.prepare(added.slab->base, bytes);
    return added.size > 0;
}

MemoryPool::SlabRef MemoryPool::drop(SlabRef slab) {
    source_.release(slab->base, slab->size);
    usage_.held -= slab->size;
    return slabs_.erase(slab);
}

void MemoryPool::drop_unused(std::size_t spared) {
    for (auto slab = slabs_.begin(); slab != slabs_.end();) {
        const bool goes = slab->unused() && slab->size > spared;
        if (slab->unused() && !goes) spared -= slab->size;
        slab = goes ? drop(slab) : std::next(slab);
    }
}

void MemoryPool::trim(std::size_t spared) {
    const std::scoped_lock lock(mutex_);
    drop_unused(spared);
}

MemoryPool::Usage MemoryPool::usage() const {
    const std::scoped_lock lock(mutex_);
    return usage_;
}

std::size_t MemoryPool::take_peak_used() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(peak_used_, usage_.used);
}

}  // namespace inlay
