#include "interfaces/session.hpp"

#include <unistd.h>

#include "runtime/error.hpp"

namespace inlay {
namespace detail {

std::shared_ptr<Session> Session::start(EngineOptions options, Communicator ranks,
                                        std::optional<Index> tile_width) {
    return {new Session(std::move(options), std::move(ranks), tile_width), [](Session* session) {
                if (session->forked()) return;
                // StarPU-MPI cannot stop without MPI, so the workers stay asleep until the exit.
                if (session->engine.ranks().outlived_mpi()) return session->engine.trim_pools();
                delete session;
            }};
}

Session::Session(EngineOptions options, Communicator ranks, std::optional<Index> width)
    : engine(std::move(options), std::move(ranks)),
      tile_width(width),
      most_cores(int(engine.ranks().max(engine.cpu_count()))),
      most_gpus(int(engine.ranks().max(engine.gpu_count()))),
      process_(getpid()) {}

bool Session::forked() const {
    return getpid() != process_;
}

}  // namespace detail

Runtime::Runtime(const Options& options) {
    const Communicator ranks =
        options.communicator ? Communicator::duplicate(*options.communicator) : Communicator{};
    ranks.agree([&] {
        require(options.cpus.value_or(0) >= 0, "cannot have {} CPU workers",
                options.cpus.value_or(0));
        require(options.gpus.value_or(0) >= 0, "cannot have {} GPUs", options.gpus.value_or(0));
        require(options.tile_width.value_or(1) >= 1, "tiles cannot be {} wide",
                options.tile_width.value_or(1));
    });
    session_ =
        detail::Session::start({.resources = {options.cpus.value_or(automatic),
                                              options.gpus.value_or(automatic), options.gpu_memory},
                                .scheduler = options.scheduler,
                                .notify = options.notify},
                               ranks, options.tile_width);
}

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
void Runtime::free_caches() const {
    if (!session_->forked()) session_->engine.trim_pools();
}

}  // namespace inlay
