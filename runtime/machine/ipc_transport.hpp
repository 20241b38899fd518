#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/machine/communicator.hpp"

namespace inlay {

/// Carries messages between ranks that can read each other's outboxes, on a thread of its own. MPI
/// carries only short notes. The sender copies a piece into a slot of its outbox, and the receiver
/// copies it out.
///
/// A message takes slots only once its receiver has asked for it. It then ends by itself, so none
/// can keep the slots from an earlier one that it waits for.
class IpcTransport {
public:
    static constexpr int slots = 8;

    struct Outboxes {
        /// Null for a rank that has none.
        std::vector<std::shared_ptr<std::byte>> by_rank;
        std::size_t slot_bytes = 0;
        /// A copy has ended once `await_copies` returns. Either may throw.
        std::function<void(std::byte* to, const std::byte* from, std::size_t bytes)> start_copy;
        std::function<void()> await_copies;
    };

    /// One end of a message. Both ends give the same tag and length, which is not 0.
    struct Transfer {
        int partner = 0;
        std::int64_t tag = 0;
        std::span<std::byte> bytes;
        int priority = 0;
        /// On the transport's thread, once it is done with the bytes. It gets the failure of any
        /// copy since the transport was last idle.
        std::function<void(const std::optional<Error>&)> done;
    };

    /// Nothing else may send from one rank to another on `ranks`.
    IpcTransport(Communicator ranks, Outboxes outboxes);
    IpcTransport(const IpcTransport&) = delete;
    IpcTransport& operator=(const IpcTransport&) = delete;
    /// Returns when its messages have ended, and so no rank reads its outbox any more.
    ~IpcTransport();

    /// From any thread.
    void send(Transfer transfer);
    void receive(Transfer transfer);
    /// Returns when it makes no more calls of MPI. That can be after the last transfer is done.
    void await_idle();

private:
    class Progress;
    std::unique_ptr<Progress> progress_;
};

}  // namespace inlay
