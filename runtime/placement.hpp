#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <mutex>
#include <queue>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/task.hpp"

namespace inlay {

/// A StarPU worker's place in the machine.
struct Worker {
    int gpu = no_gpu;
    bool urgent = false;  ///< It drives its GPU's high-priority stream.
};

/// What the policy knows of a task whose inputs are ready. Times are seconds.
struct ReadyTask {
    static constexpr double cannot = std::numeric_limits<double>::infinity();

    void* handle = nullptr;
    Priority priority;
    int preferred_gpu = no_gpu;  ///< The owner of its main operand.
    double on_core = cannot;
    double on_gpu = cannot;
    double fetch_to_host = 0;
    std::vector<double> fetch_to_gpu;
};

/// Inlay's scheduling policy. The cores share one queue, and each GPU has an urgent and a bulk
/// one, all ordered by priority. A task goes to the GPU that owns its data, unless the models say
/// that a core would finish it sooner and that the GPU's time saved is worth the transfers.
class Placement {
public:
    Placement(int cpu_workers, int gpus);

    /// The GPU that should run the task, or `no_gpu`.
    [[nodiscard]] int choose(const ReadyTask& task) const;
    void enqueue(const ReadyTask& task, int gpu);
    /// The handle of the worker's next task, or null.
    void* next_for(Worker worker);

private:
    struct Entry {
        void* handle;
        int level;
        std::uint64_t arrival;
        double seconds;

        bool operator<(const Entry& other) const {
            return level != other.level ? level < other.level : arrival > other.arrival;
        }
    };
    struct Queue {
        std::mutex mutex;
        std::priority_queue<Entry> entries;
        std::uint64_t arrivals = 0;
        std::atomic<std::size_t> size = 0;  // lets idle workers poll without the lock
        std::atomic<double> seconds = 0;
    };

    [[nodiscard]] static std::size_t queue_of(Worker worker);
    [[nodiscard]] double finish_on_gpu(const ReadyTask& task, int gpu) const;

    int cpu_workers_;
    int gpus_;
    std::vector<Queue> queues_;
};

}  // namespace inlay
