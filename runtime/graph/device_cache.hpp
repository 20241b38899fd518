#pragma once

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>

#include "runtime/starpu/executor.hpp"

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
    /// there longest ago make it. Staged tiles pass through a GPU even if the task is not `on_gpu`.
    void admit(std::span<const Operand> operands, bool on_gpu, Executor& executor,
               const std::shared_ptr<Sequence>& sequence);
    /// A buffer will not be used for long. It goes to the host once the work submitted on it is
    /// done. To store a staged tile holds up submission, so that only becomes the next to go.
    void put_away(const std::shared_ptr<Buffer>& buffer, Executor& executor,
                  const std::shared_ptr<Sequence>& sequence);
    /// Sends all staged tiles back to the caller's memory.
    void unload_all(Executor& executor, const std::shared_ptr<Sequence>& sequence);

private:
    using Tiles = std::map<Index, std::shared_ptr<Buffer>>;  // by their turns to go
    /// What the tasks submitted so far will leave on one GPU.
    struct Contents {
        /// Whether the tile is new there.
        bool set_turn(const std::shared_ptr<Buffer>& tile, Index turn);

        Tiles tiles;
        std::unordered_map<const Buffer*, Index> turns;
        Index bytes = 0;
        std::shared_ptr<Sequence> evictions = std::make_shared<Sequence>();
    };

    void evict(const std::shared_ptr<Buffer>& buffer, Executor& executor,
               const std::shared_ptr<Sequence>& sequence);

    Index budget_;
    Index last_turn_ = 0;
    std::deque<Contents> gpus_;  // it grows to the last GPU that a task is at home on
};

}  // namespace inlay
