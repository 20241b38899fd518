#pragma once
// Time and waiting.

#include <pthread.h>

#include <mutex>

namespace inlay {

/// It spins for a moment before it sleeps.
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
