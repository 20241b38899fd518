#include "runtime/starpu/workers.hpp"

#include <starpu.h>

#include <algorithm>
#include <map>
#include <thread>

#include "runtime/base/clock.hpp"
#include "runtime/base/error.hpp"
#include "runtime/starpu/scheduler.hpp"

namespace inlay {
namespace {

thread_local double last_task_end = 0;

/// A worker that has just finished polls, as its next task is probably near. One that has been
/// idle for long sleeps, so that it takes nothing from its sibling thread or from other ranks.
unsigned rest(void* polling_seconds) {
    using namespace std::chrono_literals;
    const double idle = now() - last_task_end;
    if (idle < *static_cast<const double*>(polling_seconds)) {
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

void* own_stream() {
#ifdef STARPU_USE_CUDA
    return starpu_cuda_get_local_stream();
#else
    return nullptr;
#endif
}

}  // namespace

// A message is three trips, and a sleep at either end of each can last a millisecond.
double polling_for_messages(const CoreShare& cores) {
    return cores.crowded ? 0 : 10e-3;
}

Workers::Workers(const Resources& resources, const Topology& topology, bool has_message_thread)
    : topology_(topology),
      polling_seconds_(
          std::max(1e-3, has_message_thread ? polling_for_messages(resources.cores) : 0)),
      streams_(starpu_worker_get_count()),
      loads_(resources.gpus.size()) {
    const CoreShare& cores = resources.cores;
    const auto gpu_workers = std::size_t(starpu_cuda_worker_get_count());
    urgent_streams_ = gpu_workers >= 2 * resources.gpus.size();
    std::size_t cpu_workers = 0;
    for (int id = 0; id < std::ssize(streams_); ++id) {
        if (starpu_worker_get_type(id) != STARPU_CUDA_WORKER) {
            places_.push_back({});
            bindings_.push_back(resources.joined ? nullptr : &cores.cpu_workers.at(cpu_workers++));
            continue;
        }
        const auto is_its = [&](const Resources::Gpu& used) {
            return used.device.id == starpu_worker_get_devid(id);
        };
        const auto gpu = int(std::find_if(resources.gpus.begin(), resources.gpus.end(), is_its) -
                             resources.gpus.begin());
        const auto stream = std::count_if(places_.begin(), places_.end(),
                                          [&](const auto& place) { return place.gpu == gpu; });
        const bool own_thread = cores.gpu_threads.size() > resources.gpus.size();
        places_.push_back({gpu, urgent_streams_ && stream == 0});
        bindings_.push_back(
            resources.joined
                ? nullptr
                : &cores.gpu_threads.at(own_thread ? Index{gpu} * streams_per_gpu + stream : gpu));
    }
    find_numa_nodes();
    starpu_execute_on_each_worker(
        [](void* self) { static_cast<Workers*>(self)->prepare_current_worker(); }, this,
        STARPU_CPU | STARPU_CUDA);
    if (resources.joined) return;
    idle_hook_ = starpu_idle_hook_register(rest, &polling_seconds_);
    const bool no_spare_core = cores.cores.size() <= cores.gpu_threads.size();
    if (gpu_workers > 0 && (cores.crowded || (has_message_thread && no_spare_core))) {
        progress_hook_ = starpu_progression_hook_register(share_core, nullptr);
    }
}

Workers::~Workers() {
    if (progress_hook_ >= 0) starpu_progression_hook_deregister(progress_hook_);
    if (idle_hook_ >= 0) starpu_idle_hook_deregister(idle_hook_);
    if (loads_.empty()) return;
    starpu_execute_on_each_worker(
        [](void* self) { static_cast<Workers*>(self)->streams_[starpu_worker_get_id()].reset(); },
        this, STARPU_CUDA);
}

void Workers::find_numa_nodes() {
    const std::vector<CpuSet> nodes = topology_.numa_nodes();
    std::map<Index, int> numbers;
    numa_nodes_.resize(places_.size());
    for (std::size_t id = 0; id < places_.size(); ++id) {
        if (places_[id].gpu || bindings_[id] == nullptr || bindings_[id]->empty()) continue;
        const auto node = std::ranges::find_if(nodes, [&](const CpuSet& cpus) {
            return std::ranges::count(cpus, bindings_[id]->front()) > 0;
        });
        numa_nodes_[id] = numbers.try_emplace(node - nodes.begin(), numbers.size()).first->second;
    }
}

void Workers::prepare_current_worker() {
    const int id = starpu_worker_get_id();
    if (bindings_[id] != nullptr) topology_.bind_thread(*bindings_[id]);
    if (!places_[id].gpu) return;
    try {
        streams_[id] = gpu::make_worker_stream(own_stream(), places_[id].urgent);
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

bool Workers::have_work() {
    return starpu_task_nready() > 0 || !Scheduler::current().queued().empty();
}

}  // namespace inlay
