#include "runtime/graph/device_cache.hpp"

#include <algorithm>
#include <limits>

#include "runtime/starpu/acquire.hpp"
#include "runtime/starpu/memory_nodes.hpp"

namespace inlay {

DeviceCache::DeviceCache(std::size_t room)
    : budget_(Index(room - left_for_temporaries(room))),
      gpus_(std::max(1, MemoryNodes::current().gpu_count())) {}

bool DeviceCache::Contents::set_turn(const std::shared_ptr<Buffer>& tile, Index turn) {
    const auto [known, is_new] = turns.try_emplace(tile.get(), turn);
    tiles.emplace(turn, tile);
    if (!is_new) tiles.erase(std::exchange(known->second, turn));
    return is_new;
}

void DeviceCache::admit(std::span<const Operand> operands, bool on_gpu,
                        const std::shared_ptr<Sequence>& sequence) {
    Contents& gpu = gpus_[home_gpu_of(operands).value_or(0)];
    const Index before = gpu.bytes;
    const Index earlier = last_turn_;
    for (const auto& [buffer, window, mode] : operands) {
        const bool counts =
            buffer->staged() || (on_gpu && buffer->is_tile() && !buffer->at_home_on_gpu());
        if (counts && gpu.set_turn(buffer, ++last_turn_)) gpu.bytes += Index(buffer->bytes());
    }
    if (gpu.bytes == before) return;
    while (gpu.bytes > budget_ && gpu.tiles.begin()->first <= earlier)
        evict(std::shared_ptr(gpu.tiles.begin()->second), sequence);
    gpu.evictions->wait_until([&](const Sequence::Counts& leaving) {
        return leaving.temporary_bytes <= std::max<Index>(0, budget_ - gpu.bytes);
    });
}

void DeviceCache::put_away(const std::shared_ptr<Buffer>& buffer,
                           const std::shared_ptr<Sequence>& sequence) {
    if (!buffer->staged()) return evict(buffer, sequence);
    for (Contents& gpu : gpus_) {
        if (gpu.turns.contains(buffer.get()))
            gpu.set_turn(buffer, std::numeric_limits<Index>::min() + ++last_turn_);
    }
}

void DeviceCache::unload_all(const std::shared_ptr<Sequence>& sequence) {
    Tiles all;
    for (const Contents& gpu : gpus_) all.insert(gpu.tiles.begin(), gpu.tiles.end());
    for (const auto& [turn, tile] : all) {
        if (tile->staged()) evict(tile, sequence);
    }
}

void DeviceCache::evict(const std::shared_ptr<Buffer>& buffer,
                        const std::shared_ptr<Sequence>& sequence) {
    if (buffer->at_home_on_gpu()) return;
    const auto bytes = Index(buffer->bytes());
    std::vector<std::shared_ptr<Sequence>> relieved;
    for (Contents& gpu : gpus_) {
        const auto turn = gpu.turns.extract(buffer.get());
        if (!turn) continue;
        gpu.tiles.erase(turn.mapped());
        gpu.bytes -= bytes;
        gpu.evictions->add({.temporary_bytes = bytes});
        relieved.push_back(gpu.evictions);
    }
    const auto relieve = [relieved, bytes] {
        for (const auto& evictions : relieved) evictions->add({.temporary_bytes = -bytes});
    };
    if (buffer->staged()) {
        buffer->unload();
        const Operand discarded{buffer, {}, Mode::write};
        return submit({discarded, Acquire::nowhere, {}, relieve}, sequence);
    }
    // To be written on the host, it must wait for its readers, and its other copies go stale.
    // StarPU evicts nothing of a buffer while that is being written.
    const auto after_release = [leaving = buffer.get(), relieve] {
        leaving->evict_from_gpus();
        relieve();
    };
    const Operand only_copy{buffer, {}, Mode::readwrite};
    submit({only_copy, no_gpu, {}, after_release}, sequence);
}

}  // namespace inlay
