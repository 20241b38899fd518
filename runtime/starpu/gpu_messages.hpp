#pragma once

#include <atomic>
#include <map>

#include "runtime/machine/ipc_transport.hpp"
#include "runtime/starpu/executor.hpp"

namespace inlay {

/// Names two GPUs, of different ranks on this node, between which a copy loses data. It is empty if
/// there are none, and the same on all the node's ranks. Each gives the GPUs that it would send
/// messages from. Collective.
std::string find_lossy_link(const Communicator& node, const std::vector<gpu::Device>& devices);

/// Messages from one rank's GPU to another's on the same node, which pass neither through MPI nor
/// through the host's memory. The ranks that take part map each other's outboxes: all, or else
/// none.
class GpuMessages {
public:
    /// `device` is null for a rank that takes no part. Collective.
    GpuMessages(const Communicator& ranks, const gpu::Device* device);

    /// It is the same at both ends. A rank that reaches any also reaches itself.
    [[nodiscard]] bool reaches(int rank) const { return on_node_.contains(rank); }
    /// Bytes a second from another rank's GPU, while the others copy too. 0 if it reaches none.
    [[nodiscard]] double bandwidth() const { return bandwidth_; }

    /// Sends a whole buffer that is read, or receives one that is written.
    void carry(Operand operand, int partner, std::int64_t tag, int priority,
               const std::shared_ptr<Sequence>& sequence);
    void await_idle() const {
        if (transport_) transport_->await_idle();
    }

private:
    std::map<int, int> on_node_;  // the transport's number for each rank
    double bandwidth_ = 0;
    std::atomic<std::size_t> held_on_gpu_ = 0;
    std::unique_ptr<IpcTransport> transport_;
};

}  // namespace inlay
