#pragma once
// The seam between a graph, which says what is to be done, and whatever does it.

#include "runtime/starpu/task.hpp"

namespace inlay {

/// An access to a buffer that is no task, in turn with the tasks on it.
struct Acquire {
    /// In place of a GPU's number: it only takes its turn. Nothing moves, and all copies stay
    /// valid.
    static constexpr int nowhere = -2;

    Operand operand;
    int gpu = no_gpu;  ///< In whose memory it wants the buffer.
    /// Gets the operand's window there. It runs on one of the runtime's threads.
    std::function<void(const RawBlock&)> body{};
    std::function<void()> after_release{};
};

/// A whole buffer, which is sent if it is read and received if it is written.
struct Transmission {
    Operand operand;
    int partner = 0;
    int priority = 0;
    Buffer* after = nullptr;  ///< Nothing is received until this has been written.
};

class Executor {
public:
    virtual ~Executor() = default;

    /// Its memory may be taken only once a task writes it.
    virtual std::shared_ptr<Buffer> allocate(Shape shape, std::size_t entry_bytes,
                                             Buffer::Life life, int preferred_gpu,
                                             std::function<void()> on_release) = 0;
    /// These two count in their sequence until they have ended, and it gets their failures.
    virtual void run(Task task) = 0;
    virtual void acquire(Acquire access, const std::shared_ptr<Sequence>& sequence) = 0;
    virtual void wait_until(Sequence& sequence, const Sequence::Condition& condition) = 0;
};

/// An engine's own executor. It serves all the graphs of a rank, and reaches the other ranks.
class RankExecutor : public Executor {
public:
    /// Two ranks submit the messages between them in the same order.
    virtual void transmit(Transmission message, const std::shared_ptr<Sequence>& sequence) = 0;
    /// Whether long messages among these ranks all go from GPU to GPU.
    [[nodiscard]] virtual bool links_gpus(std::span<const int> ranks) const = 0;
    /// For what teams say inside their tasks.
    [[nodiscard]] virtual const Communicator& team_channel() const = 0;
    /// Without entries, no task's body runs, and an access that reads is shown an empty block.
    [[nodiscard]] virtual bool has_entries() const = 0;
};

}  // namespace inlay
