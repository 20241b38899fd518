#include "runtime/placement.hpp"

namespace inlay {

Placement::Placement(int cpu_workers, int gpus)
    : cpu_workers_(cpu_workers), gpus_(gpus), queues_(1 + 2 * gpus) {}

std::size_t Placement::queue_of(Worker worker) {
    return worker.gpu == no_gpu ? 0 : 1 + 2 * worker.gpu + (worker.urgent ? 1 : 0);
}

double Placement::finish_on_gpu(const ReadyTask& task, int gpu) const {
    return queues_[queue_of({gpu, task.priority.urgent})].seconds + task.fetch_to_gpu[gpu] +
           task.on_gpu;
}

int Placement::choose(const ReadyTask& task) const {
    if (gpus_ == 0 || task.on_gpu == ReadyTask::cannot) return no_gpu;
    int gpu = task.preferred_gpu;
    if (gpu == no_gpu) {
        gpu = 0;
        for (int other = 1; other < gpus_; ++other) {
            if (finish_on_gpu(task, other) < finish_on_gpu(task, gpu)) gpu = other;
        }
    }
    if (task.on_core == ReadyTask::cannot) return gpu;

    // What a core takes from a GPU has to go back for the next task.
    const double round_trip = 2 * task.fetch_to_host;
    const double finish_on_core = queues_[0].seconds / cpu_workers_ + round_trip + task.on_core;
    const bool worth_the_bus = round_trip < task.on_gpu + task.fetch_to_gpu[gpu];
    return worth_the_bus && finish_on_core < finish_on_gpu(task, gpu) ? no_gpu : gpu;
}

void Placement::enqueue(const ReadyTask& task, int gpu) {
    Queue& queue = queues_[queue_of({gpu, task.priority.urgent})];
    const double seconds = gpu == no_gpu ? task.on_core : task.on_gpu;
    const std::scoped_lock lock(queue.mutex);
    queue.entries.push({task.handle, task.priority.level, queue.arrivals++, seconds});
    queue.seconds = queue.seconds + seconds;
    ++queue.size;
}

void* Placement::next_for(Worker worker) {
    Queue& queue = queues_[queue_of(worker)];
    if (queue.size == 0) return nullptr;
    const std::scoped_lock lock(queue.mutex);
    if (queue.entries.empty()) return nullptr;
    const Entry entry = queue.entries.top();
    queue.entries.pop();
    queue.seconds = --queue.size == 0 ? 0 : queue.seconds - entry.seconds;
    return entry.handle;
}

}  // namespace inlay
