#pragma once

#include <limits>

#include "inlay/policy.hpp"
#include "runtime/base/crew.hpp"
#include "runtime/starpu/memory_nodes.hpp"
#include "runtime/starpu/task.hpp"
#include "runtime/starpu/workers.hpp"

struct starpu_task;

namespace inlay {

class Messages;

/// What tasks run on, and report to.
struct Devices {
    Workers& workers;
    MemoryNodes& memory;
    Recorder& recorder;
    DeviceModel& core_model;
    DeviceModel* gpu_model;  ///< Null with no GPU.
    int cpu_count;
    Messages* messages = nullptr;
};

/// A task while StarPU has it.
class SubmittedTask final : public sched::Task {
public:
    static constexpr double cannot = std::numeric_limits<double>::infinity();
    struct Estimate {
        CodeletModel* model = nullptr;
        double seconds = cannot;
    };

    SubmittedTask(inlay::Task submitted, const Devices& its_devices);
    static SubmittedTask& of(const starpu_task* task);

    [[nodiscard]] std::vector<sched::Summary> successors() const override;
    [[nodiscard]] bool has_successors() const override;
    [[nodiscard]] bool can_run(int worker) const override;
    [[nodiscard]] double seconds(int worker) const override;
    [[nodiscard]] double transfer_seconds(int worker) const override;
    [[nodiscard]] std::optional<int> home_gpu() const override;
    void prefetch(int worker) override;

    /// On the worker's thread. A GPU's body is only queued.
    void run(void** interfaces);
    /// Once its work is complete. Returns the worker that ran it, if any did.
    std::optional<int> finish();
    /// Zeros in what it should have written. They may be sent to a rank that knows of no failure
    /// yet, and are harmless there, even as pivots.
    static void clear_output(const Operand& operand, const RawBlock& block, gpu::Stream* stream);

    inlay::Task task;
    const Devices& devices;
    starpu_task* handle = nullptr;
    std::array<int, inlay::Task::most_operands> slot{};  ///< Operands on one buffer share a slot.
    std::shared_ptr<Crew> crew;                          ///< If it leads one.
    Estimate on_core;
    Estimate on_gpu;
    std::shared_ptr<GraphNode> node;  ///< Null unless someone wants the dependencies.

private:
    [[nodiscard]] const sched::Worker& worker_at(int worker) const {
        return devices.workers.all()[worker];
    }
    void run_body(void** interfaces, gpu::Stream* stream) const;

    bool prefetched_ = false;
    int worker_ = -1;
    bool fair_sample_ = true;
    double start_ = 0;
    double end_ = 0;
    std::array<gpu::Stamp, 2> stamps_;
};

}  // namespace inlay
