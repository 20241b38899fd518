#include "runtime/starpu/engine.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <algorithm>
#include <limits>

#include "runtime/base/error.hpp"
#include "runtime/machine/scoped_environment.hpp"
#include "runtime/machine/this_process.hpp"
#include "runtime/starpu/dispatch.hpp"
#include "runtime/starpu/gpu_messages.hpp"
#include "runtime/starpu/instance.hpp"
#include "runtime/starpu/scheduler.hpp"
#include "runtime/starpu/workers.hpp"

namespace inlay {
namespace {

std::atomic<const Engine*> the_engine = nullptr;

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

/// Gives each of them the rate of the way through the host.
MemoryNodes::Links go_around_lossy_links(Resources& resources, const Notify& notify) {
    MemoryNodes::Links lossy;
    gpu::LinkRates& rates = resources.links;
    for (int to = 2; to < std::ssize(rates); ++to) {
        for (int from = 1; from < to; ++from) {
            if (rates[from][to] > 0) continue;
            rates[from][to] = rates[to][from] = 1 / (1 / rates[from][0] + 1 / rates[0][to]);
            lossy.emplace(from - 1, to - 1);
            notify(
                fmt::format("warning: {}: copies between GPU {} and GPU {} lose data, so they go "
                            "through the host",
                            resources.node, resources.gpus[from - 1].device.id,
                            resources.gpus[to - 1].device.id));
        }
    }
    return lossy;
}

CpuSet all_of(const std::vector<CpuSet>& cores) {
    CpuSet cpus;
    for (const CpuSet& core : cores) cpus.insert(cpus.end(), core.begin(), core.end());
    return cpus;
}

}  // namespace

EngineOptions EngineOptions::from(const Settings& settings) {
    const Options& options = settings.options;
    return {.resources = {.cpus = options.cpus.value_or(automatic),
                          .gpus = options.gpus.value_or(automatic),
                          .gpu_memory = options.gpu_memory},
            .scheduler = options.scheduler,
            .notify = options.notify,
            .gpu_path = settings.gpu_path,
            .portable_emulation = settings.portable_emulation,
            .files = {settings.trace_file, settings.dag_file},
            .window = settings.window};
}

std::vector<std::string> Engine::schedulers() {
    return Scheduler::names();
}

bool Engine::on_worker_thread() {
    return starpu_worker_get_id() >= 0;
}

Engine::Engine(EngineOptions options, Communicator ranks)
    : options_(std::move(options)), ranks_(std::move(ranks)), topology_(std::in_place) {
    if (options_.scheduler.empty()) options_.scheduler = Scheduler::own_name;
    options_.notify = never_throwing(options_.notify);
    const auto pass = this_process::enter_library();
    const RoundingScope inherited_by_threads;
    const CpuSet callers_binding = topology_->thread_binding();
    try {
        start();
    } catch (...) {
        stop();
        topology_->bind_thread(callers_binding);
        throw;
    }
    if (!options_.resources.owns_process) topology_->bind_thread(callers_binding);
    if (may_pause()) starpu_pause();
    if (traced_) recorder_.start();
}

Engine::Engine(EngineOptions options, Communicator ranks, Description description)
    : options_(std::move(options)),
      ranks_(std::move(ranks)),
      resources_(std::move(description.resources)),
      network_(description.network),
      models_(std::move(description.models)) {
    executor_ = description.make_executor(*this);
}

void Engine::start() {
    bool joined = false;
    const Communicator neighbours = options_.neighbours.value_or(ranks_);
    neighbours.agree([&] {
        require(!this_process::exiting(), "the process is exiting");
        const Engine* none = nullptr;
        require(the_engine.compare_exchange_strong(none, this),
                "another runtime is already running in this process");
        joined = starpu_is_initialized() != 0;
        require(!joined || ranks_.size() == 1,
                "a StarPU that the application has started can be joined on one rank only");
        scheduler_ = std::make_unique<Scheduler>(options_.scheduler, options_.scheduler_options);
        scheduler_->make_current();
        if (ranks_.rank() == 0) options_.files.check(ranks_.size());
    });
    traced_ = ranks_.max(ranks_.rank() == 0 && options_.files.wanted() ? 1 : 0) > 0;
    host_blas::find_thread_controls();
    resources_ = joined ? StarpuInstance::of_application(options_.resources, *topology_)
                        : claim_resources(options_.resources, {STARPU_MAXCPUS, STARPU_MAXCUDADEVS},
                                          *topology_, neighbours);
    for (const std::string& problem : resources_.gpu_problems) {
        options_.notify(fmt::format("warning: {}: {}", resources_.node, problem));
    }
    for (const std::string& notice : resources_.notices) options_.notify(notice);
    warn_once_of_generic_kernel(options_.notify);
    this_process::watch();
    const int workers = joined ? 0 : cpu_count() + int(resources_.cores.gpu_threads.size());
    const int helpers = ranks_.size() > 1 ? 2 : 1;  // to submit, and to send messages
    ranks_.agree([&] { this_process::require_room(workers + helpers, std::max(1, cpu_count())); });
    topology_->bind_thread(all_of(resources_.cores.cores));  // StarPU's threads inherit this
    models_ = load_models(resources_, store_, options_.notify);
    const auto is_shared = [](const Resources::Gpu& used) { return used.sharers > 1; };
    network_ = Network::measure(
        ranks_, resources_.cores.crowded || std::ranges::any_of(resources_.gpus, is_shared),
        gpu_count() > 0);
    compare_devices();

    memory_ = std::make_unique<MemoryNodes>(resources_, recorder_,
                                            go_around_lossy_links(resources_, options_.notify));
    ranks_.agree([&] {
        std::optional<ScopedEnvironment> tuning;
        if (!scheduler_->variables().empty()) tuning.emplace(scheduler_->variables());
        if (!joined)
            starpu_ = std::make_unique<StarpuInstance>(resources_, *topology_, scheduler_->hooks(),
                                                       models_.back()->rates().bus);
        workers_ = std::make_unique<Workers>(resources_, *topology_, ranks_.size() > 1);
        workers_->check();
        memory_->find_nodes();
        devices_ =
            std::make_unique<Devices>(Devices{{workers_->all(), workers_->have_urgent_streams(),
                                               cpu_count(), core_model(), gpu_models(), recorder_},
                                              *workers_,
                                              *memory_,
                                              options_.window});
        executor_ = std::make_unique<StarpuExecutor>(*devices_);
        scheduler_->start(*devices_, joined);
    });
    if (joined) return;
    if (gpu_count() > 0) this_process::watch_gpu_workers(starpu_pause);
    connect();
}

void Engine::compare_devices() {
    const DeviceModel& main = gpu_count() > 0 ? gpu_model() : core_model();
    network_.flops =
        -ranks_.max(-main.rates().fp64 * (gpu_count() > 0 ? gpu_count() : cpu_count()));
    const auto identity = std::int64_t(std::hash<std::string>{}(main.identity()) / 2);
    std::array<std::int64_t, 3> most{identity, -identity, gpu_models().size() > 1 ? 1 : 0};
    ranks_.max(most);
    network_.rounds_alike = most[0] == -most[1] && most[2] == 0;
}

// An MPI that takes GPU buffers copies between a node's GPUs as the outboxes do.
GpuPath Engine::safe_gpu_path() const {
    const GpuPath wanted = options_.gpu_path;
    std::vector<gpu::Device> senders;
    if ((wanted == GpuPath::fastest && gpu_count() == 1) ||
        (wanted != GpuPath::host && StarpuInstance::mpi_takes_gpu_buffers())) {
        for (const Resources::Gpu& used : resources_.gpus) senders.push_back(used.device);
    }
    const Communicator node = ranks_.same_node();
    const std::string lossy = find_lossy_link(node, senders);
    if (lossy.empty()) return wanted;
    if (node.rank() == 0) {
        options_.notify(
            fmt::format("warning: {}: copies between {} lose data, so messages go through the host",
                        resources_.node, lossy));
    }
    return GpuPath::host;
}

void Engine::connect() {
    const GpuPath path = ranks_.size() > 1 ? safe_gpu_path() : GpuPath::host;
    starpu_->connect(ranks_, path == GpuPath::host, polling_for_messages(resources_.cores));
    const bool has_outbox = gpu_count() == 1 && path == GpuPath::fastest;
    messages_ = std::make_unique<Messages>(
        starpu_->message_ranks(), recorder_, has_outbox ? &resources_.gpus.front().device : nullptr,
        options_.shortest_between_gpus, starpu_->gives_mpi_gpu_buffers());
    devices_->messages = messages_.get();
    const bool one_node = resources_.ranks_on_node >= ranks_.size();
    const double least = -ranks_.max(one_node ? -messages_->bandwidth_between_gpus() : 0);
    if (least > 0) network_.bandwidth = least;
}

std::string Engine::gpu_path() const {
    if (gpu_count() == 0 || ranks_.size() == 1) return {};
    return fmt::format(
        "{}MPI {}", messages_->bandwidth_between_gpus() > 0 ? "CUDA IPC within a node, else " : "",
        starpu_->gives_mpi_gpu_buffers() ? "from GPU memory" : "through host memory");
}

Engine::~Engine() {
    if (!memory_) return;  // it was only described
    const auto pass = this_process::enter_library();
    const RoundingScope no_traps;
    try {
        write_traces();
    } catch (const Error& error) {
        options_.notify(error.what());
    }
    if (may_pause()) starpu_resume();
    for (const auto& model : models_) store_.save(*model);
    stop();
}

std::shared_ptr<void> Engine::trace_this() {
    if (!traced_ && !options_.record) return nullptr;
    recorder_.start();
    return {&recorder_, [](Recorder* recorder) { recorder->stop(); }};
}

Timeline Engine::timeline() const {
    Timeline timeline = recorder_.timeline();
    devices_->name_in(timeline);
    for (const sched::Worker& place : devices_->places)
        timeline.models.push_back(devices_->model_of(place.gpu).identity());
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
    if (starpu_) this_process::watch_gpu_workers(nullptr);
    workers_.reset();
    messages_.reset();
    starpu_.reset();
    memory_.reset();
    const Engine* self = this;
    the_engine.compare_exchange_strong(self, nullptr);
}

std::size_t Engine::least_gpu_memory() const {
    if (memory_) return memory_->least_gpu_memory();
    std::size_t least = std::numeric_limits<std::size_t>::max();
    for (const Resources::Gpu& used : resources_.gpus) least = std::min(least, used.memory);
    return least;
}

std::vector<double> Engine::gpu_speeds() const {
    std::vector<double> speeds(gpu_count());
    for (int gpu = 0; gpu < gpu_count(); ++gpu)
        speeds[gpu] = gpu_model(gpu).rates().fp64 / gpu_model().rates().fp64;
    return speeds;
}

double Engine::gpu_width_factor(std::size_t real_bytes) const {
    return gpu_count() == 0 ? 1 : width_factor(gpu_model().rates(), int(real_bytes));
}

std::shared_ptr<void> Engine::keep_awake() {
    if (!memory_) return nullptr;
    const auto pass = this_process::enter_library();
    const std::scoped_lock lock(wake_mutex_);
    if (wakers_++ == 0) {
        this_process::note_calls_under_way(true);
        one_blas_thread_.emplace();
        if (may_pause()) starpu_resume();
    }
    return {this, [](Engine* engine) {
                const auto last_pass = this_process::enter_library();
                const std::scoped_lock last(engine->wake_mutex_);
                if (--engine->wakers_ > 0) return;
                if (engine->may_pause()) starpu_pause();
                if (engine->returns_gpu_memory_.exchange(false))
                    engine->memory_->trim_pools(/*sparing=*/true);
                engine->one_blas_thread_.reset();
                this_process::note_calls_under_way(false);
            }};
}

void Engine::return_gpu_memory_when_idle() {
    if (gpu_count() == 0) return;
    const auto awake = keep_awake();
    returns_gpu_memory_ = true;
}

}  // namespace inlay
