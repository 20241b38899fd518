#include "runtime/workers.hpp"

#include <starpu.h>

#include <thread>

#include "runtime/clock.hpp"

namespace inlay {
namespace {

thread_local double last_task_end = 0;

/// A worker that has just finished polls, as its next task is probably near. One that has been
/// idle for long sleeps, so that it takes nothing from its sibling thread or from other ranks.
unsigned rest(void* /*unused*/) {
    using namespace std::chrono_literals;
    const double idle = now() - last_task_end;
    if (idle < 1e-3) {
        std::this_thread::yield();
    } else {
        std::this_thread::sleep_for(idle < 0.1 ? 50us : 300us);
    }
    return 1;
}

/// GPU workers have no idle hook, but pass through this one on every round of polling.
unsigned share_core(void* /*unused*/) {
    if (starpu_worker_get_id() >= 0 &&
        starpu_worker_get_type(starpu_worker_get_id()) == STARPU_CUDA_WORKER) {
        std::this_thread::yield();
    }
    return 1;
}

}  // namespace

Workers::Workers(const Resources& resources, const Topology& topology, bool has_message_thread)
    : resources_(resources),
      topology_(topology),
      streams_(starpu_worker_get_count()),
      gpu_nodes_(resources.gpus.size()),
      loads_(resources.gpus.size()) {
    const CoreShare& cores = resources.cores;
    int cpu_workers = 0;
    int gpu_workers = 0;  // StarPU numbers them GPU by GPU, in the order that it was given
    for (int id = 0; id < std::ssize(streams_); ++id) {
        if (starpu_worker_get_type(id) == STARPU_CPU_WORKER) {
            places_.push_back({});
            bindings_.push_back(&cores.cpu_workers.at(cpu_workers++));
            continue;
        }
        const int gpu = gpu_workers / streams_per_gpu();
        const bool own_thread = cores.gpu_threads.size() > resources.gpus.size();
        places_.push_back({gpu, gpu_workers % streams_per_gpu() == 0});
        bindings_.push_back(&cores.gpu_threads.at(own_thread ? gpu_workers : gpu));
        gpu_nodes_.at(gpu) = starpu_worker_get_memory_node(id);
        ++gpu_workers;
    }
    starpu_execute_on_each_worker(
        [](void* self) { static_cast<Workers*>(self)->prepare_current_worker(); }, this,
        STARPU_CPU | STARPU_CUDA);
    idle_hook_ = starpu_idle_hook_register(rest, nullptr);
    const bool no_spare_core = cores.cores.size() <= cores.gpu_threads.size();
    if (gpu_workers > 0 && (cores.crowded || (has_message_thread && no_spare_core))) {
        progress_hook_ = starpu_progression_hook_register(share_core, nullptr);
    }
}

Workers::~Workers() {
    if (progress_hook_ >= 0) starpu_progression_hook_deregister(progress_hook_);
    starpu_idle_hook_deregister(idle_hook_);
    if (gpu_nodes_.empty()) return;
    starpu_execute_on_each_worker(
        [](void* self) { static_cast<Workers*>(self)->streams_[starpu_worker_get_id()].reset(); },
        this, STARPU_CUDA);
}

void Workers::prepare_current_worker() {
    const int id = starpu_worker_get_id();
    topology_.bind_thread(*bindings_[id]);
    if (places_[id].gpu == no_gpu) return;
    try {
        streams_[id] = gpu::make_worker_stream(places_[id].urgent);
    } catch (const Error& error) {
        const std::scoped_lock lock(mutex_);
        failure_ = error;
    }
}

void Workers::check() const {
    if (failure_) throw Error(*failure_);
}

gpu::Stream& Workers::stream_of(int starpu_worker) const {
    return *streams_[starpu_worker];
}

void Workers::core_task_ended(double seconds) {
    last_task_end = now();
    const std::scoped_lock lock(mutex_);
    activity_.core_seconds += seconds;
    ++activity_.cpu_tasks;
}

void Workers::gpu_task_began(int gpu) {
    const std::scoped_lock lock(mutex_);
    GpuLoad& load = loads_[gpu];
    if (load.in_flight == 0) load = {.since = now()};
    ++load.in_flight;
    ++load.began_together;
}

std::optional<double> Workers::gpu_task_ended(int gpu) {
    const std::scoped_lock lock(mutex_);
    GpuLoad& load = loads_[gpu];
    ++activity_.gpu_tasks;
    if (--load.in_flight > 0) return {};
    const double seconds = now() - load.since;
    activity_.gpu_seconds += seconds;
    return load.began_together == 1 ? std::optional(seconds) : std::nullopt;
}

Activity Workers::activity() const {
    const std::scoped_lock lock(mutex_);
    return activity_;
}

}  // namespace inlay
