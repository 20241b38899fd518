#pragma once

#include <list>
#include <memory>
#include <span>
#include <unordered_map>

#include "runtime/task.hpp"

namespace inlay {

/// Keeps the tiles of matrices that do not fit the GPUs within a budget. StarPU evicts only when
/// an allocation fails, with the GPU waiting. Here a tile's leaving is submitted in turn with the
/// tasks, so it follows the tile's last use at once, and submission waits for the room.
class Lodging {
public:
    /// `room` is all that may be filled on each GPU.
    explicit Lodging(std::size_t room) : budget_(Index(room - left_for_temporaries(room))) {}

    static std::size_t left_for_temporaries(std::size_t room) { return room / 6; }

    /// Bytes on each GPU.
    [[nodiscard]] Index budget() const { return budget_; }
    /// Waits until there is room for these. The tiles that were used longest ago make it.
    void admit(std::span<const Operand> operands, const std::shared_ptr<Ledger>& ledger);
    /// Sends a buffer to the host, once the work submitted on it is done.
    void dismiss(const std::shared_ptr<Buffer>& buffer, const std::shared_ptr<Ledger>& ledger);

private:
    struct Guest {
        std::shared_ptr<Buffer> buffer;
        Index bytes;
    };

    Index budget_;
    std::list<Guest> guests_;  // the last was used last
    std::unordered_map<const Buffer*, std::list<Guest>::iterator> places_;
    Index staying_ = 0;
    std::shared_ptr<Ledger> leaving_ = std::make_shared<Ledger>();
};

}  // namespace inlay
