#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "inlay/policy.hpp"
#include "runtime/machine/resources.hpp"

namespace inlay {

/// What a rank's workers have done since they started.
struct Activity {
    double core_seconds = 0;  ///< Summed over the CPU workers.
    double gpu_seconds = 0;   ///< Summed over the GPUs: the time with any task in flight.
    Index cpu_tasks = 0;
    Index gpu_tasks = 0;
};

/// For so many seconds after its last task, a rank's threads poll for messages and do not sleep.
double polling_for_messages(const CoreShare& cores);

/// StarPU's workers once it runs: their binding, their streams, and how busy they are.
class Workers {
public:
    Workers(const Resources& resources, const Topology& topology, bool has_message_thread);
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    ~Workers();

    /// Throws if a worker could not prepare its stream.
    void check() const;

    /// By StarPU's numbers.
    [[nodiscard]] const std::vector<sched::Worker>& all() const { return places_; }
    /// As sched::Machine has it.
    [[nodiscard]] int numa_node(int worker) const { return numa_nodes_[worker]; }
    [[nodiscard]] bool have_urgent_streams() const { return urgent_streams_; }
    [[nodiscard]] gpu::Stream& stream_of(int starpu_worker) const;

    void core_task_ended(double seconds);
    void gpu_task_began(int gpu);
    /// The task's duration, if it had the GPU to itself.
    std::optional<double> gpu_task_ended(int gpu);
    [[nodiscard]] Activity activity() const;
    /// Whether some task runs, or needs nothing more to.
    [[nodiscard]] static bool have_work();

private:
    struct GpuLoad {
        int in_flight = 0;
        int began_together = 0;
        double since = 0;
    };

    void find_numa_nodes();
    void prepare_current_worker();

    const Topology& topology_;
    double polling_seconds_;
    std::vector<sched::Worker> places_;
    bool urgent_streams_ = false;
    std::vector<const CpuSet*> bindings_;
    std::vector<int> numa_nodes_;
    std::vector<gpu::StreamPtr> streams_;
    int idle_hook_ = -1;
    int progress_hook_ = -1;

    mutable std::mutex mutex_;
    std::optional<Error> failure_;
    std::vector<GpuLoad> loads_;
    Activity activity_;
};

}  // namespace inlay
