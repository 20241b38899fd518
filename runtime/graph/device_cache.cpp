#include "runtime/graph/device_cache.hpp"

#include <algorithm>

#include "runtime/starpu/acquire.hpp"
#include "runtime/starpu/memory_nodes.hpp"

namespace inlay {

DeviceCache::DeviceCache(std::size_t room)
    : budget_(Index(room - left_for_temporaries(room))),
      gpus_(std::max(1, MemoryNodes::current().gpu_count())) {}

void DeviceCache::admit(std::span<const Operand> operands,
                        const std::shared_ptr<Sequence>& sequence) {
    Contents& gpu = gpus_[home_gpu_of(operands).value_or(0)];
    const Index before = gpu.bytes;
    for (const Operand& operand : operands) {
        const Buffer& buffer = *operand.buffer;
        if (!buffer.is_tile() || buffer.at_home_on_gpu()) continue;
        const auto [place, is_new] = gpu.places.try_emplace(&buffer);
        if (!is_new) {
            gpu.tiles.splice(gpu.tiles.end(), gpu.tiles, place->second);
            continue;
        }
        place->second = gpu.tiles.insert(gpu.tiles.end(), operand.buffer);
        gpu.bytes += Index(buffer.bytes());
    }
    if (gpu.bytes == before) return;
    while (gpu.bytes > budget_ &&
           std::ranges::count(operands, gpu.tiles.front(), &Operand::buffer) == 0)
        evict(std::shared_ptr(gpu.tiles.front()), sequence);
    gpu.evictions->wait_until([&](const Sequence::Counts& leaving) {
        return leaving.temporary_bytes <= std::max<Index>(0, budget_ - gpu.bytes);
    });
}

void DeviceCache::evict(const std::shared_ptr<Buffer>& buffer,
                        const std::shared_ptr<Sequence>& sequence) {
    if (buffer->at_home_on_gpu()) return;
    const auto bytes = Index(buffer->bytes());
    std::vector<std::shared_ptr<Sequence>> relieved;
    for (Contents& gpu : gpus_) {
        const auto place = gpu.places.extract(buffer.get());
        if (!place) continue;
        gpu.tiles.erase(place.mapped());
        gpu.bytes -= bytes;
        gpu.evictions->add({.temporary_bytes = bytes});
        relieved.push_back(gpu.evictions);
    }
    // To be written on the host, it must wait for its readers, and its other copies go stale.
    // StarPU evicts nothing of a buffer while that is being written.
    const auto after_release = [leaving = buffer.get(), relieved, bytes] {
        leaving->evict_from_gpus();
        for (const auto& evictions : relieved) evictions->add({.temporary_bytes = -bytes});
    };
    const Operand only_copy{buffer, {}, Mode::readwrite};
    submit({only_copy, no_gpu, {}, after_release}, sequence);
}

}  // namespace inlay
