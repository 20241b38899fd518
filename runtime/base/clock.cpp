#include "runtime/base/clock.hpp"

#include <chrono>

namespace inlay {

// Most are held for a microsecond, and to sleep and be woken takes tens.
void Mutex::lock() {
    constexpr double patience = 20e-6;
    if (pthread_mutex_trylock(&handle_) == 0) return;
    for (const double start = now(); now() - start < patience;) {
        if (pthread_mutex_trylock(&handle_) == 0) return;
    }
    pthread_mutex_lock(&handle_);
}

void Mutex::unlock() {
    pthread_mutex_unlock(&handle_);
}

void ConditionVariable::notify_all() {
    pthread_cond_broadcast(&handle_);
}

void ConditionVariable::wait(Mutex& mutex) {
    pthread_cond_wait(&handle_, &mutex.handle_);
}

double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

}  // namespace inlay
