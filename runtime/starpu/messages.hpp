#pragma once

#include <vector>

#include "runtime/machine/communicator.hpp"
#include "runtime/starpu/task.hpp"

namespace inlay {

/// Sends whole buffers between ranks, in turn with the tasks on them. Two ranks submit the
/// messages between them in the same order.
class Messages {
public:
    /// `ranks` is the communicator that StarPU-MPI was started on.
    Messages(Communicator ranks, Recorder& recorder)
        : ranks_(std::move(ranks)), recorder_(recorder), tags_(ranks_.size()) {}

    void send(Operand operand, int peer, int priority, std::shared_ptr<Sequence> sequence);
    void receive(Operand operand, int peer, int priority, std::shared_ptr<Sequence> sequence);

private:
    Communicator ranks_;
    Recorder& recorder_;
    std::vector<std::int64_t> tags_;  // both ends count their messages, so the count is the tag
};

}  // namespace inlay
