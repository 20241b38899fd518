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
    explicit DeviceCache(std::size_t room);

    static std::size_t left_for_temporaries(std::size_t room) { return room / 6; }

    /// Bytes on each GPU.
    [[nodiscard]] Index budget() const { return budget_; }
    /// Waits until there is room for one task's operands on its home GPU. The tiles that were used
    /// there longest ago make it.
    void admit(std::span<const Operand> operands, const std::shared_ptr<Sequence>& sequence);
    /// Sends a buffer to the host, once the work submitted on it is done.
    void evict(const std::shared_ptr<Buffer>& buffer, const std::shared_ptr<Sequence>& sequence);

private:
    using Tiles = std::list<std::shared_ptr<Buffer>>;
    /// What the tasks submitted so far will leave on one GPU.
    struct Contents {
        Tiles tiles;  // the last was used last
        std::unordered_map<const Buffer*, Tiles::iterator> places;
        Index bytes = 0;
        std::shared_ptr<Sequence> evictions = std::make_shared<Sequence>();
    };

    Index budget_;
    std::vector<Contents> gpus_;
};

}  // namespace inlay
