#pragma once

#include <list>
#include <memory>
#include <span>
#include <unordered_map>

#include "runtime/starpu/task.hpp"

namespace inlay {

/// Keeps the tiles of matrices that do not fit the GPUs within a budget. StarPU evicts only when
/// an allocation fails, with the GPU waiting. Here a tile's eviction is submitted in turn with the
/// tasks, so it follows the tile's last use at once, and submission waits for the room.
class DeviceCache {
public:
    /// `room` is all that may be filled on each GPU.
    explicit DeviceCache(std::size_t room) : budget_(Index(room - left_for_temporaries(room))) {}

    static std::size_t left_for_temporaries(std::size_t room) { return room / 6; }

    /// Bytes on each GPU.
    [[nodiscard]] Index budget() const { return budget_; }
    /// Waits until there is room for these. The tiles that were used longest ago make it.
    void admit(std::span<const Operand> operands, const std::shared_ptr<Sequence>& sequence);
    /// Sends a buffer to the host, once the work submitted on it is done.
    void evict(const std::shared_ptr<Buffer>& buffer, const std::shared_ptr<Sequence>& sequence);

private:
    struct Entry {
        std::shared_ptr<Buffer> buffer;
        Index bytes;
    };

    Index budget_;
    std::list<Entry> entries_;  // the last was used last
    std::unordered_map<const Buffer*, std::list<Entry>::iterator> places_;
    Index resident_ = 0;
    std::shared_ptr<Sequence> evictions_ = std::make_shared<Sequence>();
};

}  // namespace inlay
