#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "inlay/types.hpp"

namespace inlay {

namespace detail {
class Call;
class Session;
void finish(Call& call);
void abandon(Call& call) noexcept;
void require_outside_task();
}  // namespace detail

/// What a Runtime starts with. The variables INLAY_CPUS, INLAY_GPUS, INLAY_GPU_MEMORY, INLAY_NB and
/// INLAY_SCHED fill in what these leave unset.
struct Options {
    std::optional<int> cpus{};                ///< CPU workers. By default, the caller's cores.
    std::optional<int> gpus{};                ///< By default, all. Fewer that work is an error.
    std::optional<std::size_t> gpu_memory{};  ///< Most bytes of data on each GPU.
    std::optional<Index> tile_width{};        ///< By default, the fastest.
    std::string scheduler{};                  ///< Empty for Inlay's own.
    /// The Fortran handle of the ranks that share distributed matrices: MPI_Comm_c2f(comm).
    std::optional<int> communicator{};
    /// Gets warnings, one line each. By default they go to stderr.
    std::function<void(const std::string&)> notify{};
};

/// The workers, with their models and caches. A process has one at a time; copies share it, and
/// it stops with the last copy or Future. Any thread may use it. With a communicator, starting
/// and stopping are collective.
class Runtime {
public:
    /// Starts the workers that `options` asks for.
    /// @throws Error `invalid_argument` if an option makes no sense or another runtime is running,
    ///     `device` if fewer GPUs work than were asked for, and `out_of_memory` if there is no room
    ///     for the threads.
    explicit Runtime(const Options& options = {});

    /// This process's place in the communicator, or 0 without one.
    [[nodiscard]] int rank() const;
    /// The size of the communicator, or 1 without one.
    [[nodiscard]] int rank_count() const;
    /// This rank's CPU workers.
    [[nodiscard]] int cpu_count() const;
    /// The GPUs that this rank uses.
    [[nodiscard]] int gpu_count() const;

    /// From now on, a call on device or pinned memory starts after what `cuda_stream`, a
    /// cudaStream_t, holds when the call is made. At first it is the default stream.
    void set_stream(void* cuda_stream) const;
    /// For the distributed calls that are made from now on. All ranks must choose the same
    /// `method`.
    void set_panel_method(PanelMethod method) const;
    /// Chooses how the routines that are called from now on make their FP64 products.
    /// @param math Exact or emulated. At first it is exact, unless INLAY_MATH says otherwise. TF32
    ///     is refused, as it is for single calls of gemm().
    void set_math(Math math) const;
    /// How many of this rank's floating-point operations have been emulated, since the start.
    [[nodiscard]] double emulated_flops() const;
    /// Returns the host and GPU memory that is kept for later calls.
    void free_caches() const;

    /// @private
    explicit Runtime(std::shared_ptr<detail::Session> session) : session_(std::move(session)) {}
    /// @private
    [[nodiscard]] const std::shared_ptr<detail::Session>& session() const { return session_; }
    /// @private For one who waits for each call at once, so that a short one may run inline.
    [[nodiscard]] Runtime blocking() const {
        Runtime copy = *this;
        copy.is_blocking_ = true;
        return copy;
    }
    /// @private
    [[nodiscard]] bool is_blocking() const { return is_blocking_; }

private:
    std::shared_ptr<detail::Session> session_;
    bool is_blocking_ = false;
};

/// A call under way. Its operands' memory is the caller's again once every call that uses that
/// memory has been waited for. For distributed operands, all ranks wait in the same order.
template <class Result = void>
class [[nodiscard]] Future {
public:
    /// It has no call to wait for.
    Future() = default;
    /// @private With no call, the work has been done.
    explicit Future(
        std::shared_ptr<detail::Call> call,
        std::function<Result()> result = [] { return Result(); })
        : call_(std::move(call)), result_(std::move(result)) {}
    /// Takes the call from `other`.
    Future(Future&& other) noexcept
        : call_(std::move(other.call_)), result_(std::exchange(other.result_, nullptr)) {}
    /// Waits for its own call as the destructor does, and takes the call from `other`.
    Future& operator=(Future&& other) noexcept {
        const Future replaced(std::move(*this));
        call_ = std::move(other.call_);
        result_ = std::exchange(other.result_, nullptr);
        return *this;
    }
    /// Waits too. An error that has not been reported goes to `Options::notify`.
    ~Future() {
        if (call_) detail::abandon(*call_);
    }

    /// Waits for this call, brings its outputs back to the caller's memory, and returns its result.
    /// @throws Error The call's own, or `invalid_argument` the second time or within a task.
    Result get() {
        if (!result_) throw Error(Fault::invalid_argument, "this Future has no call to wait for");
        detail::require_outside_task();
        const auto call = std::exchange(call_, nullptr);
        const auto result = std::exchange(result_, nullptr);
        if (call) detail::finish(*call);
        return result();
    }

private:
    std::shared_ptr<detail::Call> call_;
    std::function<Result()> result_;
};

}  // namespace inlay
