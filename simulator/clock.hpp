#pragma once
// runtime/clock.hpp under SimGrid, whose threads must wait through it for time to move on.

#include <mutex>

namespace inlay {

constexpr bool simulated = true;

/// SimGrid makes it when first locked, and frees it with the simulation.
class Mutex {
public:
    void lock();
    void unlock();

private:
    friend class ConditionVariable;
    void* handle_ = nullptr;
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
    void* handle_ = nullptr;
};

double now();

}  // namespace inlay
