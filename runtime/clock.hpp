#pragma once
// Time and waiting: the machine's own, or SimGrid's in the simulator's build.

#ifdef INLAY_SIMULATED
#include "simulator/clock.hpp"
#else

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace inlay {

constexpr bool simulated = false;
/// For a lock that is held while waiting, or while calling StarPU.
using Mutex = std::mutex;
using ConditionVariable = std::condition_variable;

/// Seconds on a clock that never jumps.
inline double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

}  // namespace inlay
#endif
