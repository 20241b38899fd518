#include "runtime/graph/device_cache.hpp"

#include <algorithm>

#include "runtime/starpu/acquire.hpp"
#include "runtime/starpu/memory_nodes.hpp"

namespace inlay {

void DeviceCache::admit(std::span<const Operand> operands,
                        const std::shared_ptr<Sequence>& sequence) {
    const int gpus = std::max(1, MemoryNodes::current().gpu_count());
    const Index before = resident_;
    for (const Operand& operand : operands) {
        const Buffer& buffer = *operand.buffer;
        if (!buffer.is_tile() || buffer.at_home_on_gpu()) continue;
        const auto [place, is_new] = places_.try_emplace(&buffer);
        if (!is_new) {
            entries_.splice(entries_.end(), entries_, place->second);
            continue;
        }
        // Outputs are dealt to the GPUs, and each may want an input.
        const auto bytes = Index(buffer.bytes()) / (operand.mode == Mode::read ? 1 : gpus);
        place->second = entries_.insert(entries_.end(), {operand.buffer, bytes});
        resident_ += bytes;
    }
    if (resident_ == before) return;
    const auto needed = [&](const Entry& entry) {
        return std::any_of(operands.begin(), operands.end(),
                           [&](const Operand& operand) { return operand.buffer == entry.buffer; });
    };
    while (resident_ > budget_ && !needed(entries_.front()))
        evict(std::shared_ptr(entries_.front().buffer), sequence);
    evictions_->wait_until([&](const Sequence::Counts& leaving) {
        return leaving.temporary_bytes <= std::max<Index>(0, budget_ - resident_);
    });
}

void DeviceCache::evict(const std::shared_ptr<Buffer>& buffer,
                        const std::shared_ptr<Sequence>& sequence) {
    if (buffer->at_home_on_gpu()) return;
    Index bytes = 0;
    if (const auto place = places_.extract(buffer.get())) {
        bytes = place.mapped()->bytes;
        entries_.erase(place.mapped());
    }
    resident_ -= bytes;
    evictions_->add({.temporary_bytes = bytes});
    // To be written on the host, it must wait for its readers, and its other copies go stale.
    // StarPU evicts nothing of a buffer while that is being written.
    const auto after_release = [leaving = buffer.get(), evictions = evictions_, bytes] {
        leaving->evict_from_gpus();
        evictions->add({.temporary_bytes = -bytes});
    };
    const Operand only_copy{buffer, {}, Mode::readwrite};
    submit({only_copy, no_gpu, {}, after_release}, sequence);
}

}  // namespace inlay
