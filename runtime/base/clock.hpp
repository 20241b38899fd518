#pragma once
// Time and waiting. The simulator links its own, whose threads wait through SimGrid.

#include <pthread.h>

#include <mutex>

namespace inlay {

#ifdef INLAY_SIMULATED
constexpr bool simulated = true;
#else
constexpr bool simulated = false;
#endif

/// For a lock that is held while waiting, or while calling StarPU.
class Mutex {
public:
    void lock();
    void unlock();

private:
    friend class ConditionVariable;
    pthread_mutex_t handle_ = PTHREAD_MUTEX_INITIALIZER;
};

class ConditionVariable {
public:
    void notify_all();
    template <class Condition>
    void wait(std::unique_lock<Mutex>& lock, Condition holds) {
        while (!holds()) wait(*lock.mutex());
    }

private:
    void wait(Mutex& mutex);
    pthread_cond_t handle_ = PTHREAD_COND_INITIALIZER;
};

/// Seconds on a clock that never jumps.
double now();

}  // namespace inlay
