#include "runtime/engine.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <algorithm>
#include <limits>

#include "runtime/error.hpp"
#include "runtime/host_process.hpp"
#include "runtime/scheduler.hpp"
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
            fmt::format("{} is far too slow for this processor: set "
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

Notify never_throwing(const Notify& notify) {
    return [notify](const std::string& text) {
        try {
            if (notify) return notify(text);
        } catch (...) {  // NOLINT(bugprone-empty-catch): the notice goes to stderr instead
        }
        std::fprintf(stderr, "inlay: %s\n", text.c_str());
    };
}

std::vector<std::string> Engine::schedulers() {
    return Scheduler::names();
}

Engine& Engine::current() {
    return *the_engine;
}

Engine::Engine(EngineOptions options, Communicator ranks)
    : options_(std::move(options)), ranks_(std::move(ranks)), tags_(ranks_.size()) {
    for (const auto& [setting, variable] : {std::pair{&options_.scheduler, "INLAY_SCHED"},
                                            {&options_.files.trace, "INLAY_TRACE"},
                                            {&options_.files.dag, "INLAY_DAG"}}) {
        if (const char* value = std::getenv(variable); setting->empty() && value != nullptr)
            *setting = value;
    }
    if (options_.scheduler.empty()) options_.scheduler = Scheduler::own_name;
    options_.notify = never_throwing(options_.notify);
    const auto pass = host_process::enter_library();
    const RoundingScope inherited_by_threads;
    const CpuSet callers_binding = topology_.thread_binding();
    try {
        start();
    } catch (...) {
        stop();
        topology_.bind_thread(callers_binding);
        throw;
    }
    if (!options_.resources.owns_process) topology_.bind_thread(callers_binding);
    if (may_pause()) starpu_pause();
    if (traced_) recorder_.start();
}

void Engine::start() {
    bool joined = false;
    ranks_.agree([&] {
        require(!host_process::exiting(), "the process is exiting");
        Engine* none = nullptr;
        require(the_engine.compare_exchange_strong(none, this),
                "another runtime is already running in this process");
        joined = starpu_is_initialized() != 0;
        require(!joined || ranks_.size() == 1,
                "a StarPU that the host has started can be joined on one rank only");
        scheduler_ = std::make_unique<Scheduler>(options_.scheduler, options_.scheduler_options);
        if (ranks_.rank() == 0) options_.files.check();
    });
    traced_ = ranks_.max(ranks_.rank() == 0 && options_.files.wanted() ? 1 : 0) > 0;
    host_blas::find_thread_controls();
    resources_ = joined ? join_resources(options_.resources, topology_)
                        : claim_resources(options_.resources, topology_, ranks_);
    for (const std::string& problem : resources_.gpu_problems) {
        options_.notify(fmt::format("warning: {}: {}", resources_.host, problem));
    }
    warn_once_of_generic_kernel(options_.notify);
    if (!simulated) {
        host_process::watch(!joined && gpu_count() > 0);
        const int workers = joined ? 0 : cpu_count() + int(resources_.cores.gpu_threads.size());
        const int helpers = ranks_.size() > 1 ? 2 : 1;  // to submit, and to send messages
        ranks_.agree(
            [&] { host_process::require_room(workers + helpers, std::max(1, cpu_count())); });
    }
    topology_.bind_thread(all_of(resources_.cores.cores));  // StarPU's threads inherit this
    models_ = load_models(resources_, store_, options_.notify);

    pools_.push_back(std::make_unique<MemoryPool>(
        simulated ? gpu::memory_source({}) : host_memory_source(gpu_count() > 0),
        std::numeric_limits<std::size_t>::max()));
    for (const Resources::Gpu& used : resources_.gpus) {
        pools_.push_back(
            std::make_unique<MemoryPool>(gpu::memory_source(used.device), used.memory));
        least_gpu_memory_ = std::min<std::size_t>(least_gpu_memory_, used.memory);
    }
    ranks_.agree([&] {
        if (!joined)
            session_ = std::make_unique<StarpuSession>(resources_, topology_, scheduler_->hooks(),
                                                       models_.back()->rates().bus);
        workers_ = std::make_unique<Workers>(resources_, topology_, ranks_.size() > 1);
        workers_->check();
        scheduler_->start(*workers_, joined);
    });
    gpus_by_node_.resize(starpu_memory_nodes_get_count(), no_gpu);
    for (int gpu = 0; gpu < gpu_count(); ++gpu) gpus_by_node_.at(node_of(gpu)) = gpu;
    if (session_) session_->connect(ranks_);
}

Engine::~Engine() {
    const auto pass = host_process::enter_library();
    const RoundingScope no_traps;
    try {
        write_traces();
    } catch (const Error& error) {
        options_.notify(error.what());
    }
    if (may_pause()) starpu_resume();
    for (const auto& model : models_) {
        if (!simulated) store_.save(*model);
    }
    stop();
}

std::shared_ptr<void> Engine::trace_this() {
    if (!traced_ && !options_.record) return nullptr;
    recorder_.start();
    return {&recorder_, [](Recorder* recorder) { recorder->stop(); }};
}

Timeline Engine::timeline() const {
    Timeline timeline = recorder_.timeline();
    timeline.workers = workers_->names();
    return timeline;
}

void Engine::write_traces() {
    if (!std::exchange(traced_, false)) return;
    const Timeline mine = timeline();
    if (mine.runs.size() == Recorder::most_runs)
        options_.notify(fmt::format("the trace stops after {} tasks", mine.runs.size()));
    ranks_.agree([&] { options_.files.write(mine, ranks_); });
}

void Engine::stop() {
    workers_.reset();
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

double Engine::gpu_width_factor(std::size_t real_bytes) const {
    return gpu_count() == 0 ? 1 : width_factor(gpu_model().rates(), int(real_bytes));
}

void Engine::trim_pools() const {
    for (const auto& pool : pools_) pool->trim();
}

std::shared_ptr<void> Engine::keep_awake() {
    const auto pass = host_process::enter_library();
    const std::scoped_lock lock(wake_mutex_);
    if (wakers_++ == 0) {
        one_blas_thread_.emplace();
        if (may_pause()) starpu_resume();
    }
    return {this, [](Engine* engine) {
                const auto last_pass = host_process::enter_library();
                const std::scoped_lock last(engine->wake_mutex_);
                if (--engine->wakers_ > 0) return;
                if (engine->may_pause()) starpu_pause();
                engine->one_blas_thread_.reset();
            }};
}

unsigned Engine::node_of(int gpu) const {
    return workers_->node_of(gpu);
}

MemoryPool& Engine::pool_of_node(unsigned node) const {
    return pool(gpus_by_node_[node]);
}

}  // namespace inlay
