#pragma once
// The application may fork or exit at any moment, and may limit what the process can have.

#include "runtime/base/float_mode.hpp"
#include "runtime/base/gate.hpp"
#include "runtime/machine/host_blas.hpp"

namespace inlay::this_process {

/// Held while Inlay starts, stops or changes BLAS's settings. A fork or an exit waits for it.
[[nodiscard]] Gate::Pass enter_library();

/// Held while a task's body runs.
class TaskScope {
public:
    /// A fork does not wait for the user's code, which may be waiting for the fork.
    TaskScope(int rounding, bool users_code);
    TaskScope(const TaskScope&) = delete;
    TaskScope& operator=(const TaskScope&) = delete;
    ~TaskScope();

private:
    Gate::Pass pass_;
    RoundingScope rounding_;
    host_blas::OneThreadHere blas_;
};
[[nodiscard]] bool inside_task();

/// From now on, a fork waits until no thread is inside BLAS, and an exit stops the workers before
/// the libraries that they use are unloaded.
void watch();
/// An exit must pause a GPU's workers sooner, before CUDA stops. Null once there are none.
void watch_gpu_workers(void (*pause)());
/// Calls begin, or those that began end.
void note_calls_under_way(bool begin);
/// Whether this thread has stopped the workers, because it is ending the process.
[[nodiscard]] bool exiting();
/// For a caller whose own fork handlers were in place before `watch`.
void before_fork();
void after_fork(bool in_child);

/// Throws unless the process may start this many threads, of which some call BLAS. StarPU aborts
/// when it cannot start one, and OpenBLAS never returns when it cannot get a buffer.
void require_room(int threads, int blas_callers);

}  // namespace inlay::this_process
