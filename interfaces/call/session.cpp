#include "interfaces/call/session.hpp"

#include <unistd.h>

#include "interfaces/memory/enumerators.hpp"
#include "runtime/base/error.hpp"
#include "runtime/machine/this_process.hpp"
#include "runtime/starpu/instance.hpp"

namespace inlay {
namespace detail {
namespace {

// It outlives the library's destructors, as the application's may still make calls.
auto& running = *new std::atomic<std::weak_ptr<Session>>;

void destroy(Session* session) {
    if (session->without_workers() != nullptr) return;
    // StarPU-MPI cannot stop without MPI, so the workers stay asleep until the exit.
    if (session->engine.ranks().outlived_mpi()) return session->engine.trim_pools();
    delete session;
}

/// Messages cannot be left under way when MPI ends.
void complete_collectives() {
    const std::shared_ptr<Session> session = Session::current();
    if (!session || session->without_workers() != nullptr) return;
    for (const Outcomes::Entry& call : session->outcomes.collectives()) call->await();
    // A lone rank may have joined the application's StarPU, and then has no messages to ask about.
    if (session->engine.ranks().size() > 1) session->engine.messages().await_silence();
}

Communicator ranks_of(const Options& options) {
    return options.communicator ? Communicator::duplicate(*options.communicator) : Communicator{};
}

/// A StarPU that the application started has its workers, whatever the variables say.
Settings settings_for(const Options& given) {
    Settings settings = read_settings(given);
    if (StarpuInstance::is_running())
        std::tie(settings.options.cpus, settings.options.gpus) = std::pair(given.cpus, given.gpus);
    return settings;
}

}  // namespace

std::shared_ptr<Session> Session::start(EngineOptions options, Communicator ranks,
                                        std::optional<Index> tile_width) {
    const auto pass = this_process::enter_library();
    const RoundingScope inherited_by_threads;
    try {
        std::shared_ptr<Session> session(
            new Session(std::move(options), std::move(ranks), tile_width), destroy);
        running = session;
        static std::once_flag watches_mpi;
        if (session->engine.ranks().size() > 1)
            std::call_once(watches_mpi, at_mpi_finalize, complete_collectives);
        return session;
    } catch (const std::system_error& error) {
        fail(Fault::out_of_memory, "the runtime could not start: {}", error.what());
    } catch (const std::bad_alloc&) {
        throw current_error();
    }
}

std::shared_ptr<Session> Session::start(const Settings& settings, bool follows_blas) {
    const Options& options = settings.options;
    const Communicator ranks = ranks_of(options);
    ranks.agree([&] {
        require(options.cpus.value_or(0) >= 0, "cannot have {} CPU workers",
                options.cpus.value_or(0));
        require(options.gpus.value_or(0) >= 0, "cannot have {} GPUs", options.gpus.value_or(0));
        require(options.tile_width.value_or(1) >= 1, "tiles cannot be {} wide",
                options.tile_width.value_or(1));
    });
    EngineOptions engine = EngineOptions::from(settings);
    engine.resources.follows_blas = follows_blas;
    auto session = start(engine, ranks, options.tile_width);
    session->math = settings.math;
    return session;
}

std::shared_ptr<Session> Session::current() {
    return running.load().lock();
}

Session::Session(EngineOptions options, Communicator ranks, std::optional<Index> width)
    : engine(std::move(options), std::move(ranks)),
      tile_width(width),
      most_cores(int(engine.ranks().max(engine.cpu_count()))),
      most_gpus(int(engine.ranks().max(engine.gpu_count()))),
      width_factor(engine.ranks().max(engine.gpu_count() > 0 ? engine.gpu_width_factor() : 0)),
      process_(getpid()) {}

const char* Session::without_workers() const {
    return getpid() != process_      ? "in a forked child"
           : this_process::exiting() ? "at this stage of the process's exit"
                                     : nullptr;
}

void Session::release(const Registry::Entry& registration) {
    std::unique_lock lock(mutex);
    if (!registry.release(registration)) return;
    lock.unlock();
    registration->await_prefetches();
}

std::function<void()> Session::mark_callers_stream(std::span<const Argument> arguments) const {
    std::vector<int> devices;
    for (const Argument& argument : arguments) {
        if (argument.stream_device && std::ranges::count(devices, *argument.stream_device) == 0)
            devices.push_back(*argument.stream_device);
    }
    if (engine.gpu_count() == 0 || devices.empty()) return {};
    return gpu::mark(callers_stream, devices);
}

gpu::Stream* Session::inline_stream(int gpu) {
    gpu::StreamPtr& stream = inline_streams_[gpu];
    if (stream) return stream.get();
    try {
        const auto pass = this_process::enter_library();
        gpu::on_device(engine.resources().gpus[gpu].device.id,
                       [&] { stream = gpu::make_worker_stream(nullptr, true); });
    } catch (const Error&) {
        return nullptr;
    }
    return stream.get();
}

std::shared_ptr<Session> usable_session(const Runtime& runtime) {
    require(runtime.session() != nullptr, "the runtime has been moved from");
    if (const char* const place = runtime.session()->without_workers())
        fail(Fault::invalid_argument, "a runtime cannot be used {}", place);
    require_outside_task();
    return runtime.session();
}

void refuse_to_start(const Options& options, const Error& cause) {
    ranks_of(options).agree([&] { throw cause; });
    throw cause;
}

}  // namespace detail

Runtime::Runtime(const Options& options)
    : session_(detail::Session::start(detail::settings_for(options))) {}

int Runtime::rank() const {
    return session_->engine.ranks().rank();
}
int Runtime::rank_count() const {
    return session_->engine.ranks().size();
}
int Runtime::cpu_count() const {
    return session_->engine.cpu_count();
}
int Runtime::gpu_count() const {
    return session_->engine.gpu_count();
}
void Runtime::set_stream(void* cuda_stream) const {
    session_->callers_stream = cuda_stream;
}
void Runtime::set_panel_method(PanelMethod method) const {
    require_enumerator(method);
    session_->engine.set_panel_method(method);
}
void Runtime::set_math(Math math) const {
    require(math == Math::exact || math == Math::emulated, "a runtime's math is exact or emulated");
    session_->math = math;
}
double Runtime::emulated_flops() const {
    return session_->engine.emulated.flops;
}
void Runtime::free_caches() const {
    if (session_->without_workers() == nullptr) session_->engine.trim_pools();
}

}  // namespace inlay
