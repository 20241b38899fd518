#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <vector>

#include "runtime/gpu/gpu.hpp"
#include "runtime/starpu/executor.hpp"

namespace inlay {

class SubmittedTask;

/// The tasks that StarPU takes to have ended, though their kernels are only queued on a GPU.
///
/// StarPU then releases their successors, which are *held* here. One that waits only for tasks of
/// one stream may *follow* them there, with no trip through the host in between. The others go to
/// the policy when the kernels have ended. Anything else that reaches such a task's operand, as an
/// eviction does, must `await` it.
class QueuedTasks {
public:
    struct Use {
        const Buffer* buffer;
        const void* address;  ///< Of its copy on the GPU, which StarPU may give to another buffer.
        Mode mode;
    };

    void start(int workers, int gpus);
    [[nodiscard]] bool empty() const { return count_ == 0; }

    /// On the worker's thread, once the task's body has returned.
    void add(SubmittedTask& task, int worker, gpu::Stream& stream, std::vector<Use> uses);
    /// Once StarPU has done with the task.
    void take_over(const SubmittedTask& task);

    /// Keeps a task that StarPU has found ready, if it must wait for one of these.
    bool hold(SubmittedTask& task);
    /// The held task of the highest priority that may follow on this worker's stream, or null.
    SubmittedTask* take_follower(int worker);

    struct News {
        std::vector<SubmittedTask*> ended;  ///< The caller owns them.
        std::vector<SubmittedTask*> ready;  ///< They are no longer held.
    };
    /// On a thread of this GPU.
    News poll(int gpu);

    /// Returns once a buffer, or the memory at an address, may be used in this way. The kernels of
    /// `beside_worker` do not count.
    void await(const void* buffer_or_address, Mode mode, int beside_worker = nobody) const;

private:
    static constexpr int nobody = -1;
    static constexpr int several = -2;

    struct Queued {
        [[nodiscard]] bool conflicts(const void* buffer_or_address, Mode mode) const;

        SubmittedTask* task;
        int worker;
        int gpu;
        gpu::Milestone end;
        std::vector<Use> uses;
        bool taken_over = false;
    };
    struct Held {
        SubmittedTask* task;
        int behind;  ///< The worker that has all that it waits for, or `several`.
    };

    [[nodiscard]] int awaited_worker(const SubmittedTask& task) const;
    void remove_ended(News& news);

    mutable std::mutex mutex_;
    std::list<Queued> queued_;
    std::vector<Held> held_;
    std::vector<std::atomic<double>> next_polls_;  // by GPU
    std::vector<Index> declined_at_;  // by worker: the count of changes when it last got nothing
    std::atomic<std::size_t> count_ = 0;
    std::atomic<Index> changes_ = 0;
};

}  // namespace inlay
