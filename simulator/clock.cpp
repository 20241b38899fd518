// SimGrid keeps a pointer at the start of each handle, and makes its object at the first use.

#include "runtime/base/clock.hpp"

#include <starpu.h>

namespace inlay {

void Mutex::lock() {
    starpu_pthread_mutex_lock(reinterpret_cast<starpu_pthread_mutex_t*>(&handle_));
}

void Mutex::unlock() {
    starpu_pthread_mutex_unlock(reinterpret_cast<starpu_pthread_mutex_t*>(&handle_));
}

void ConditionVariable::notify_all() {
    starpu_pthread_cond_broadcast(reinterpret_cast<starpu_pthread_cond_t*>(&handle_));
}

void ConditionVariable::wait(Mutex& mutex) {
    starpu_pthread_cond_wait(reinterpret_cast<starpu_pthread_cond_t*>(&handle_),
                             reinterpret_cast<starpu_pthread_mutex_t*>(&mutex.handle_));
}

double now() {
    return starpu_timing_now() / 1e6;
}

}  // namespace inlay
