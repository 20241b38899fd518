#include "runtime/engine.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <algorithm>
#include <limits>

#include "runtime/dispatch.hpp"
#include "runtime/error.hpp"
#include "runtime/host_blas.hpp"
#include "runtime/starpu_session.hpp"
#include "runtime/workers.hpp"

namespace inlay {
namespace {

std::atomic<Engine*> the_engine = nullptr;

void warn_once_of_generic_kernel(const Notify& notify) {
    static std::atomic_flag warned;
    const auto better = host_blas::better_kernel();
    if (better && !warned.test_and_set()) {
        notify(
            fmt::format("{} is several times too slow for this processor: set "
                        "OPENBLAS_CORETYPE={} or use a newer OpenBLAS",
                        host_blas::description(), *better));
    }
}

CpuSet all_of(const std::vector<CpuSet>& cores) {
    CpuSet cpus;
    for (const CpuSet& core : cores) cpus.insert(cpus.end(), core.begin(), core.end());
    return cpus;
}

}  // namespace

std::vector<std::string> Engine::schedulers() {
    std::vector<std::string> names = StarpuSession::policies();
    names.insert(names.begin(), own_scheduler);
    return names;
}

Engine& Engine::current() {
    return *the_engine;
}

Engine::Engine(EngineOptions options, Communicator ranks)
    : options_(std::move(options)), ranks_(std::move(ranks)), tags_(ranks_.size()) {
    if (options_.scheduler.empty()) options_.scheduler = own_scheduler;
    if (!options_.notify) {
        options_.notify = [](const std::string& text) { fmt::print(stderr, "inlay: {}\n", text); };
    }
    const CpuSet callers_binding = topology_.thread_binding();
    try {
        start();
    } catch (...) {
        stop();
        topology_.bind_thread(callers_binding);
        throw;
    }
    if (!options_.resources.owns_process) topology_.bind_thread(callers_binding);
    starpu_pause();
}

void Engine::start() {
    ranks_.agree([&] {
        const auto known = schedulers();
        require(std::find(known.begin(), known.end(), options_.scheduler) != known.end(),
                "there is no scheduler '{}'; choose from {}", options_.scheduler,
                fmt::join(known, ", "));
        Engine* none = nullptr;
        require(starpu_is_initialized() == 0 && the_engine.compare_exchange_strong(none, this),
                "StarPU is already running in this process, for another runtime");
    });
    resources_ = claim_resources(options_.resources, topology_, ranks_);
    for (const std::string& problem : resources_.gpu_problems) {
        options_.notify(fmt::format("warning: {}: {}", resources_.host, problem));
    }
    warn_once_of_generic_kernel(options_.notify);
    topology_.bind_thread(all_of(resources_.cores.cores));  // StarPU's threads inherit this
    load_models();

    pools_.push_back(std::make_unique<MemoryPool>(host_memory_source(gpu_count() > 0),
                                                  std::numeric_limits<std::size_t>::max()));
    for (const Resources::Gpu& used : resources_.gpus) {
        pools_.push_back(
            std::make_unique<MemoryPool>(gpu::memory_source(used.device), used.memory));
        least_gpu_memory_ = std::min<std::size_t>(least_gpu_memory_, used.memory);
    }
    placement_ = std::make_unique<Placement>(cpu_count(), gpu_count());
    ranks_.agree([&] {
        session_ = std::make_unique<StarpuSession>(
            resources_, topology_,
            options_.scheduler == own_scheduler ? placement_policy() : nullptr, options_.scheduler);
        workers_ = std::make_unique<Workers>(resources_, topology_, ranks_.size() > 1);
        workers_->check();
    });
    pools_by_node_.resize(starpu_memory_nodes_get_count());
    for (int gpu = no_gpu; gpu < gpu_count(); ++gpu) pools_by_node_.at(node_of(gpu)) = &pool(gpu);
    session_->connect(ranks_);
    started_ = true;
}

void Engine::load_models() {
    const int blas_threads = host_blas::threads();
    host_blas::set_threads(1);
    models_.push_back(std::make_unique<DeviceModel>(
        fmt::format("{}, {}", resources_.processor, host_blas::description()),
        host_blas::measure_core()));
    host_blas::set_threads(blas_threads);
    if (gpu_count() > 0) {
        const gpu::Device& device = resources_.gpus.front().device;
        models_.push_back(std::make_unique<DeviceModel>(
            fmt::format("{}, {}", device.name, gpu::library_versions()), device.rates));
    }
    for (const auto& model : models_) store_.load(*model, options_.notify);
}

Engine::~Engine() {
    starpu_resume();
    for (const auto& model : models_) store_.save(*model);
    stop();
}

void Engine::stop() {
    started_ = false;
    if (workers_) starpu_execute_on_each_worker([](void*) {}, nullptr, STARPU_CPU | STARPU_CUDA);
    workers_.reset();  // no worker is inside the policy by now: each has run a task since
    session_.reset();
    Engine* self = this;
    the_engine.compare_exchange_strong(self, nullptr);
}

void Engine::refresh_gpu_memory() {
    std::size_t least = std::numeric_limits<std::size_t>::max();
    for (int gpu = 0; gpu < gpu_count(); ++gpu) {
        const Resources::Gpu& used = resources_.gpus[gpu];
        constexpr std::size_t for_kernels = std::size_t{128} << 20;
        const std::size_t room = pool(gpu).usage().held + gpu::open(used.device);
        least = std::min({least, used.memory, room - std::min(room, for_kernels)});
    }
    least_gpu_memory_ = least;
}

void Engine::trim_pools() const {
    for (const auto& pool : pools_) pool->trim();
}

std::shared_ptr<void> Engine::keep_awake() {
    const std::scoped_lock lock(wake_mutex_);
    if (wakers_++ == 0) {
        callers_blas_threads_ = host_blas::threads();
        host_blas::set_threads(1);
        starpu_resume();
    }
    return {this, [](Engine* engine) {
                const std::scoped_lock last(engine->wake_mutex_);
                if (--engine->wakers_ > 0) return;
                starpu_pause();
                host_blas::set_threads(engine->callers_blas_threads_);
            }};
}

unsigned Engine::node_of(int gpu) const {
    return workers_->node_of(gpu);
}

MemoryPool& Engine::pool_of_node(unsigned node) const {
    return *pools_by_node_[node];
}

}  // namespace inlay
