#pragma once

#include <sys/types.h>

#include <cmath>

#include "inlay/runtime.hpp"
#include "interfaces/call/outcomes.hpp"
#include "interfaces/call/submitter.hpp"
#include "interfaces/memory/registry.hpp"

namespace inlay::detail {

/// What stands behind a Runtime.
class Session {
public:
    /// Collective. Where its workers are gone, the result is never destroyed.
    static std::shared_ptr<Session> start(EngineOptions options, Communicator ranks,
                                          std::optional<Index> tile_width = {});
    /// The same for a Runtime or a drop-in.
    static std::shared_ptr<Session> start(const Settings& settings, bool follows_blas = false);
    /// The one that is running, if any.
    static std::shared_ptr<Session> current();

    Session(EngineOptions options, Communicator ranks, std::optional<Index> width);
    /// Null if the workers are there. Otherwise, words such as "in a forked child".
    [[nodiscard]] const char* without_workers() const;
    /// Ends a use of the registration, while the engine is awake.
    void release(const Registry::Entry& registration);
    /// What waits for the work that may be writing the operands. Empty if there can be none.
    [[nodiscard]] std::function<void()> mark_callers_stream(
        std::span<const Argument> arguments) const;
    /// For one who holds the lock. Null if the GPU has no room for it.
    gpu::Stream* inline_stream(int gpu);

    Engine engine;
    std::optional<Index> tile_width;
    std::function<void(const char* stage)> after_stage;  ///< A benchmark's, for each call's graph.
    /// The same on all ranks, as the tiles of a distributed matrix must be.
    int most_cores = 0;
    int most_gpus = 0;
    double width_factor = 1;  ///< Of the GPUs, in FP64.
    /// Below this, CUDA's own copy of pageable memory is as quick as staging.
    double least_staged_bytes = engine.gpu_count() > 0 ? 4 << 20 : HUGE_VAL;
    std::atomic<void*> callers_stream = nullptr;
    std::atomic<Math> math = Math::exact;
    std::atomic_flag told_of_tf32;

    /// Held from a call's first look at the registry until it is queued, so that both have one
    /// order.
    std::mutex mutex;
    Registry registry;
    Submitter submitter;
    Outcomes outcomes;
    /// What the latest call reserved on the host, for a test to hold against what it took.
    std::atomic<double> latest_reservation = 0;

private:
    std::vector<gpu::StreamPtr> inline_streams_{std::size_t(engine.gpu_count())};
    pid_t process_;
};

/// Throws unless this thread may make a call on the runtime.
std::shared_ptr<Session> usable_session(const Runtime& runtime);

/// For a rank that cannot start a runtime with these options. It throws on all.
[[noreturn]] void refuse_to_start(const Options& options, const Error& cause);

}  // namespace inlay::detail
