#pragma once
// The seam between a graph, which says what is to be done, and whatever does it.

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "perfmodels/model.hpp"
#include "runtime/base/sequence.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/machine/team.hpp"
#include "runtime/starpu/buffer.hpp"

namespace inlay {

struct Priority {
    int level = 0;        ///< Higher runs first; at most 2^30 in magnitude.
    bool urgent = false;  ///< On a GPU, it also overtakes tasks that have already started.
    int cores = 1;        ///< How many may share the task, if its codelet is `divisible`.
};

struct Operand {
    std::shared_ptr<Buffer> buffer;
    Window window;
    Mode mode = Mode::read;
};

/// The GPU that the main one of a task's operands was dealt to.
std::optional<int> home_gpu_of(std::span<const Operand> operands);

/// An operand's window in a worker's memory, before it is given its type.
using RawBlock = Block<std::byte>;
RawBlock locate(const Operand& operand, const RawBlock& all);
RawBlock locate(const Operand& operand, const void* starpu_interface);
/// Of a buffer's copy in one memory.
void* address_of(const void* starpu_interface);

/// Where a task that has both bodies may run.
struct Placement {
    bool cores = true;
    bool gpus = true;
    std::optional<int> only_gpu{};

    static Placement on_cores() { return {.gpus = false}; }
    static Placement on_gpus() { return {.cores = false}; }
    /// With `no_gpu`, anywhere.
    static Placement on_gpu(int gpu) {
        return gpu == no_gpu ? Placement{} : Placement{false, true, gpu};
    }
};

/// One call of a codelet, with its types erased.
struct Task {
    static constexpr std::size_t most_operands = 8;

    const char* name = "";
    detail::Body body;
    bool has_gpu_body = false;
    std::vector<Operand> operands;
    Cost cost;
    Priority priority;
    Placement placement{};
    std::shared_ptr<Sequence> sequence;
    bool users_code = false;
    std::shared_ptr<Team> team;  ///< Of a collective task.
    bool in_crew = false;        ///< Its cost is then one member's share.
};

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
