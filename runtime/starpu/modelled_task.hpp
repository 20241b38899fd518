#pragma once
// The part of what a policy sees that is the same whichever executor has the task.

#include <limits>

#include "inlay/policy.hpp"
#include "runtime/starpu/executor.hpp"

namespace inlay {

/// A rank's workers, with their models.
struct ModelledWorkers {
    const std::vector<sched::Worker>& places;
    bool have_urgent_streams;
    int cpu_count;
    DeviceModel& core_model;
    /// None with no GPU; one that stands for them all; or one for each, where they are unlike.
    std::span<const std::unique_ptr<DeviceModel>> gpu_models;
    Recorder& recorder;

    [[nodiscard]] DeviceModel& model_of(sched::Memory gpu) const {
        return !gpu ? core_model : *gpu_models[gpu_models.size() > 1 ? *gpu : 0];
    }
    /// Returns the number, or throws if no worker has it. Policies may give any.
    [[nodiscard]] int checked(int worker) const;
    /// Fills in the names of the workers and of their devices.
    void name_in(Timeline& timeline) const;
};

class ModelledTask : public sched::Task {
public:
    static constexpr double cannot = std::numeric_limits<double>::infinity();
    struct Estimate {
        CodeletModel* model = nullptr;
        double seconds = cannot;
    };

    [[nodiscard]] std::vector<sched::Summary> successors() const override;
    [[nodiscard]] bool can_run(int worker) const override;
    [[nodiscard]] double seconds(int worker) const override;
    [[nodiscard]] std::optional<int> home_gpu() const override;
    [[nodiscard]] Index id() const override { return node->id; }
    [[nodiscard]] std::span<const Index> predecessors() const override;
    void prefetch(int worker) override;
    void prefetch_operand(const sched::Data& data, int worker) override;
    void reserve(int worker) override;

    /// Decides how many cores share it, and leaves it one member's cost if there are several.
    void size_crew();
    [[nodiscard]] bool leads_crew() const { return task.in_crew && task.priority.cores > 1; }
    /// The task of another member of its crew.
    [[nodiscard]] inlay::Task helper(detail::Body body) const;
    /// Fills the estimates for the kinds of worker that can hold its operands. Throws if none can.
    void estimate(std::size_t gpu_room);
    /// Gives it its `node`.
    void link();

    [[nodiscard]] const Estimate& estimate_on(sched::Memory gpu) const;
    /// Of its time on a GPU, the part in which other streams have the device.
    [[nodiscard]] double latency_on(int gpu) const;
    /// Once it has ended.
    [[nodiscard]] Timeline::Run described() const;

    inlay::Task task;
    Estimate on_core;
    Estimate on_gpu;
    std::vector<Estimate> on_other_gpus;  ///< Empty unless they are unlike the first.
    std::shared_ptr<GraphNode> node;      ///< Null unless someone wants the dependencies.

protected:
    ModelledTask(inlay::Task submitted, const ModelledWorkers& workers);
    ~ModelledTask() = default;

    [[nodiscard]] const sched::Worker& worker_at(int worker) const {
        return workers_.places[workers_.checked(worker)];
    }

    const ModelledWorkers& workers_;
    enum class Stage { submitted, ready, taken } stage_ = Stage::submitted;
    const sched::Worker* reserved_for_ = nullptr;
    bool prefetched_ = false;
    double ready_at_ = 0;
    double taken_at_ = 0;
    int worker_ = -1;
    double start_ = 0;
    double end_ = 0;

private:
    /// Of one operand, or of all with null.
    virtual void prefetch_when_idle(int worker, const sched::Data* only) = 0;
    virtual void fetch_and_keep(int worker) = 0;
};

}  // namespace inlay
