#pragma once

#include "runtime/starpu/executor.hpp"
#include "runtime/starpu/submitted_task.hpp"

namespace inlay {

/// Hands a rank's work to StarPU.
class StarpuExecutor final : public RankExecutor {
public:
    explicit StarpuExecutor(const Devices& devices) : devices_(devices) {}

    std::shared_ptr<Buffer> allocate(Shape shape, std::size_t entry_bytes, Buffer::Life life,
                                     int preferred_gpu, std::function<void()> on_release) override;
    void run(Task task) override;
    void acquire(Acquire access, const std::shared_ptr<Sequence>& sequence) override;
    void wait_until(Sequence& sequence, const Sequence::Condition& condition) override {
        sequence.wait_until(condition);
    }
    void transmit(Transmission message, const std::shared_ptr<Sequence>& sequence) override;
    [[nodiscard]] bool links_gpus(std::span<const int> ranks) const override;
    [[nodiscard]] const Communicator& team_channel() const override;
    [[nodiscard]] bool has_entries() const override { return true; }

private:
    const Devices& devices_;
};

/// Submits a task for each other member of its crew, if it has one. The leader calls this once it
/// is running, so that no helper can hold up the worker that the leader needs.
void call_helpers(const SubmittedTask& leader);

}  // namespace inlay
