#pragma once

#include "drivers/common/machine_file.hpp"
#include "runtime/starpu/modelled_task.hpp"
#include "simulator/fabric.hpp"
#include "simulator/operation.hpp"

namespace inlay::simulator {

/// A GPU's urgent stream gets this many times the share of a bulk one.
constexpr double weight_of_urgent = 20;

/// How a task spends its time on a worker, in this order.
struct Phases {
    /// From the arrival of its operands, even while an earlier task has the stream.
    double launch = 0;
    double latency = 0;  ///< It leaves a GPU to the other streams.
    double work = 0;     ///< With the device to itself.
};

/// The body of a task from a file: it is to take this long, whatever the models say.
struct GivenTimes {
    /// Policies see these in place of the models' times.
    std::optional<double> on_core{};
    std::optional<double> on_gpu{};
    /// They do not see these, which hold only on a device with this model.
    std::string_view measured_on{};
    Phases measured{};

    void operator()(const RawBlock* /*operands*/, gpu::Stream* /*stream*/) const {}
};

// NOLINTNEXTLINE(misc-multiple-inheritance): a policy sees the one, and the order the other
class SimulatedTask final : public ModelledTask, public Operation {
public:
    /// Throws if no worker can run it. `noise` multiplies the time that it takes.
    SimulatedTask(inlay::Task submitted, const ModelledWorkers& workers, Memories& memories,
                  const driver::MachineDescription& machine, double noise);

    [[nodiscard]] bool has_successors() const override { return !followers.empty(); }
    [[nodiscard]] double transfer_seconds(int worker) const override;
    [[nodiscard]] std::span<const sched::Use> operands() const override { return claim.uses; }

    [[nodiscard]] double noise() const { return noise_; }
    [[nodiscard]] int worker() const { return worker_; }
    /// Whether it takes a measured time, on the worker that has taken it.
    [[nodiscard]] bool is_replayed() const;
    [[nodiscard]] Phases phases() const;

    void note_ready(double now);
    void note_taken(int worker, double now);
    void note_started(double now) { start_ = now; }
    [[nodiscard]] Timeline::Run ended(double now);

    std::optional<double> fetched_at;
    std::optional<double> crew_ends_at;  ///< For a helper whose leader takes a measured time.
    Fabric::Occasion team_gate;          ///< Its next two meetings are its start and its end.

private:
    [[nodiscard]] double speed_of(sched::Memory gpu) const;
    void prefetch_when_idle(int worker, const sched::Data* only) override;
    void fetch_and_keep(int worker) override;

    Memories& memories_;
    const driver::MachineDescription& machine_;
    const GivenTimes* given_;
    double noise_;
    std::vector<sched::Memory> found_in_;
};

}  // namespace inlay::simulator
