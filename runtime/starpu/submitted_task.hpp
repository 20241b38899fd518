#pragma once

#include "runtime/base/crew.hpp"
#include "runtime/starpu/memory_nodes.hpp"
#include "runtime/starpu/modelled_task.hpp"
#include "runtime/starpu/workers.hpp"

struct starpu_task;

namespace inlay {

class Messages;

/// What tasks run on, and report to.
struct Devices : ModelledWorkers {
    Workers& workers;
    MemoryNodes& memory;
    Index window;
    Messages* messages = nullptr;
};

/// A task while StarPU has it.
class SubmittedTask final : public ModelledTask {
public:
    SubmittedTask(inlay::Task submitted, const Devices& its_devices);
    static SubmittedTask& of(const starpu_task* task);

    [[nodiscard]] bool has_successors() const override;
    [[nodiscard]] double transfer_seconds(int worker) const override;
    [[nodiscard]] std::span<const sched::Use> operands() const override;

    /// Gives its StarPU task the operands' handles, each once.
    void attach_operands();
    void note_ready();
    void note_taken();

    /// On the worker's thread. A GPU's body is only queued.
    void run(void** interfaces);
    /// Whether StarPU takes it to end when its body returns: see QueuedTasks.
    [[nodiscard]] bool is_queued() const { return is_queued_; }
    /// Once its work is complete.
    static void end(std::unique_ptr<SubmittedTask> ended);
    /// Whether it may run on this stream of a GPU, and has no other GPU for its home.
    [[nodiscard]] bool belongs_on(int worker) const;
    /// Zeros in what it should have written. They may be sent to a rank that knows of no failure
    /// yet, and are harmless there, even as pivots.
    static void clear_output(const Operand& operand, const RawBlock& block, gpu::Stream* stream);

    const Devices& devices;
    starpu_task* handle = nullptr;
    std::shared_ptr<Crew> crew;  ///< If it leads one.
    bool follows = false;        ///< It was queued behind another, and no policy has seen it.

private:
    void run_body(void** interfaces, gpu::Stream* stream) const;
    void run_on_gpu(void** interfaces, int gpu);
    [[nodiscard]] bool may_be_followed() const;
    void report();
    void prefetch_when_idle(int worker, const sched::Data* only) override;
    void fetch_and_keep(int worker) override;

    std::array<int, inlay::Task::most_operands> slot_{};  // operands on one buffer share a slot
    std::array<sched::Use, inlay::Task::most_operands> uses_{};         // by slot
    std::array<sched::Memory, inlay::Task::most_operands> found_in_{};  // as it became ready
    std::size_t slot_count_ = 0;
    bool fair_sample_ = true;
    bool is_queued_ = false;
    std::array<gpu::Stamp, 2> stamps_;
};

}  // namespace inlay
