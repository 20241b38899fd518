#include "runtime/graph/device_cache.hpp"

#include <algorithm>
#include <limits>

namespace inlay {

DeviceCache::DeviceCache(std::size_t room) : budget_(Index(room - left_for_temporaries(room))) {}

bool DeviceCache::Contents::set_turn(const std::shared_ptr<Buffer>& tile, Index turn) {
    const auto [known, is_new] = turns.try_emplace(tile.get(), turn);
    tiles.emplace(turn, tile);
    if (!is_new) tiles.erase(std::exchange(known->second, turn));
    return is_new;
}

void DeviceCache::admit(std::span<const Operand> operands, bool on_gpu, Executor& executor,
                        const std::shared_ptr<Sequence>& sequence) {
    const std::size_t home = home_gpu_of(operands).value_or(0);
    if (home >= gpus_.size()) gpus_.resize(home + 1);
    Contents& gpu = gpus_[home];
    const Index before = gpu.bytes;
    const Index earlier = last_turn_;
    for (const auto& [buffer, window, mode] : operands) {
        const bool counts =
            buffer->staged() || (on_gpu && buffer->is_tile() && !buffer->at_home_on_gpu());
        if (counts && gpu.set_turn(buffer, ++last_turn_)) gpu.bytes += Index(buffer->bytes());
    }
    if (gpu.bytes == before) return;
    while (gpu.bytes > budget_ && gpu.tiles.begin()->first <= earlier)
        evict(std::shared_ptr(gpu.tiles.begin()->second), executor, sequence);
    executor.wait_until(*gpu.evictions, [&](const Sequence::Counts& leaving) {
        return leaving.temporary_bytes <= std::max<Index>(0, budget_ - gpu.bytes);
    });
}

void DeviceCache::put_away(const std::shared_ptr<Buffer>& buffer, Executor& executor,
                           const std::shared_ptr<Sequence>& sequence) {
    if (!buffer->staged()) return evict(buffer, executor, sequence);
    for (Contents& gpu : gpus_) {
        if (gpu.turns.contains(buffer.get()))
            gpu.set_turn(buffer, std::numeric_limits<Index>::min() + ++last_turn_);
    }
}

void DeviceCache::unload_all(Executor& executor, const std::shared_ptr<Sequence>& sequence) {
    Tiles all;
    for (const Contents& gpu : gpus_) all.insert(gpu.tiles.begin(), gpu.tiles.end());
    for (const auto& [turn, tile] : all) {
        if (tile->staged()) evict(tile, executor, sequence);
    }
}

void DeviceCache::evict(const std::shared_ptr<Buffer>& buffer, Executor& executor,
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
        return executor.acquire({discarded, Acquire::nowhere, {}, relieve}, sequence);
    }
    // To be written on the host, it must wait for its readers, and its other copies go stale.
    // StarPU evicts nothing of a buffer while that is being written.
    const auto after_release = [leaving = buffer.get(), relieve] {
        leaving->evict_from_gpus();
        relieve();
    };
    const Operand only_copy{buffer, {}, Mode::readwrite};
    executor.acquire({only_copy, no_gpu, {}, after_release}, sequence);
}

}  // namespace inlay
