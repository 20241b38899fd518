// The one runtime that both drop-ins share, from their first tiled call to the end of MPI or of
// the process.

#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <shared_mutex>

#include "interfaces/call/session.hpp"
#include "interfaces/drop_in/backend/execute.hpp"
#include "interfaces/drop_in/backend/hand_over.hpp"
#include "runtime/base/thread_id.hpp"
#include "runtime/machine/this_process.hpp"

namespace inlay::drop_in {
namespace {

const pid_t process = getpid();
thread_local bool inside = false;

struct Shared {
    /// Local calls share it. Whoever replaces the runtime has it alone.
    std::shared_timed_mutex mutex;
    std::optional<Runtime> runtime;
    bool given_up = false;
    /// Held from the choice to start a runtime until it runs, so that an exit can wait for it.
    std::timed_mutex starting;
    std::atomic<bool> exiting = false;
    std::atomic<bool> has_gpus = false;
};
Shared& shared = *new Shared;  // the application's destructors may still call BLAS

// CUDA ends among the exit handlers. To stop a GPU's workers within a call would hang a handler
// that joins its thread, so the calls under way end first.
void before_exit() {
    if (getpid() != process || inside || shared.exiting.exchange(true)) return;
    constexpr std::chrono::seconds patience{60};
    if (shared.starting.try_lock_for(patience)) shared.starting.unlock();
    if (shared.has_gpus && shared.mutex.try_lock_for(patience)) shared.mutex.unlock();
}

/// Made after the runtime's own, so that it is destroyed before that stops the workers.
struct StartersEnd {
    ~StartersEnd() {
        if (thread_id() == process) before_exit();
    }
};

bool may_start() {
    return !shared.given_up && !shared.exiting;
}

void stop_at_exit() {
    before_exit();
    if (getpid() != process || inside) return;
    const std::unique_lock lock(shared.mutex, std::try_to_lock);
    if (!lock) return;  // another thread is in a call
    shared.given_up = true;
    shared.runtime.reset();
}

void stop_with_mpi() {
    if (getpid() != process) return;
    const std::unique_lock lock(shared.mutex);
    if (shared.runtime && shared.runtime->rank_count() > 1) shared.runtime.reset();
}

/// Stopping needs nothing of the old runtime's other ranks, which may be busy elsewhere.
void restart(Settings settings, std::optional<int> communicator) {
    shared.runtime.reset();
    settings.options.communicator = communicator;
    try {
        shared.runtime.emplace(detail::Session::start(settings, /*follows_blas=*/true));
    } catch (const std::exception& error) {
        std::fprintf(stderr, "inlay: %s; all calls are handed on\n", error.what());
        shared.given_up = true;
        return;
    }
    shared.has_gpus = shared.runtime->gpu_count() > 0;
    thread_local const StartersEnd end;
    // Registered after CUDA's own handler, so that it runs before it.
    [[maybe_unused]] static const int at_exit = std::atexit(stop_at_exit);
    static std::once_flag watches_mpi;
    if (communicator) std::call_once(watches_mpi, at_mpi_finalize, stop_with_mpi);
    if (!settings.min_size && shared.runtime->session()->most_gpus == 0) {
        shared.runtime.reset();
        shared.given_up = true;
    }
}

bool is_wanted(const Settings& settings, Request& request) {
    if (shared.exiting && shared.has_gpus) return false;
    if (settings.min_size) return true;
    // Any other mode would keep the work on the cores.
    if (std::fegetround() != FE_TONEAREST) return false;
    const RoundingScope no_traps;
    return tiling_is_faster(*shared.runtime, request);
}

/// Any runtime serves, whatever its ranks.
bool run_locally(const Settings& settings, Request& request) {
    std::shared_lock lock(shared.mutex);
    if (!shared.runtime && may_start()) {
        lock.unlock();
        if (const std::scoped_lock alone(shared.mutex, shared.starting);
            !shared.runtime && may_start())
            restart(settings, {});
        lock.lock();
    }
    return shared.runtime && is_wanted(settings, request) && execute(*shared.runtime, request);
}

bool on_all(MPI_Comm ranks, bool holds) {
    int all = holds ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, ranks);
    return all != 0;
}

/// Handles of freed contexts are reused, so it is the ranks and their order that are compared.
bool runs_on(MPI_Comm ranks) {
    if (!shared.runtime || shared.runtime->rank_count() == 1) return false;
    int likeness = MPI_UNEQUAL;
    MPI_Comm_compare(ranks, MPI_Comm_f2c(shared.runtime->session()->engine.ranks().mpi_handle()),
                     &likeness);
    return likeness == MPI_CONGRUENT;
}

bool run_on_grid(const Settings& settings, Request& request) {
    const std::unique_lock lock(shared.mutex);
    MPI_Comm ranks = MPI_Comm_f2c(*request.communicator);
    // Some ranks may have served another grid since, and then all must start again.
    if (!on_all(ranks, runs_on(ranks))) {
        const std::scoped_lock starting(shared.starting);
        if (!on_all(ranks, may_start())) return false;
        restart(settings, request.communicator);
    }
    return shared.runtime && on_all(ranks, is_wanted(settings, request)) &&
           execute(*shared.runtime, request);
}

bool is_inside() {
    return inside || this_process::inside_task() || Engine::on_worker_thread();
}

bool run(const Settings& settings, Request& request) {
    if (getpid() != process) return false;
    inside = true;
    const bool tiled =
        request.communicator ? run_on_grid(settings, request) : run_locally(settings, request);
    inside = false;
    return tiled;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Backend inlay_drop_in_backend{
    is_inside, run, this_process::before_fork, this_process::after_fork, before_exit};

}  // namespace inlay::drop_in
