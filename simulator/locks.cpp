// The mutexes and conditions that StarPU takes from SimGrid. SimGrid's own switch to its kernel on
// every call, which was most of a simulation's time. Only one actor runs at once, so these need
// the kernel only to block.

#include <simgrid/actor.h>
#include <simgrid/cond.h>
#include <simgrid/mutex.h>
#include <simgrid/semaphore.h>

#include <utility>
#include <vector>

namespace {

/// Actors that sleep, each on a semaphore of its own, so that none can take another's signal.
using Sleepers = std::vector<sg_sem_t>;

struct Lock {
    bool held = false;
    Sleepers sleepers;
};

Lock& lock_of(sg_mutex_t mutex) {
    return *reinterpret_cast<Lock*>(mutex);
}

Sleepers& sleepers_of(sg_cond_t condition) {
    return *reinterpret_cast<Sleepers*>(condition);
}

void wake_first(Sleepers& sleepers) {
    if (sleepers.empty()) return;
    auto* const first = sleepers.front();
    sleepers.erase(sleepers.begin());
    sg_sem_release(first);
}

}  // namespace

sg_mutex_t sg_mutex_init() {
    return reinterpret_cast<sg_mutex_t>(new Lock);
}

void sg_mutex_destroy(const_sg_mutex_t mutex) {
    delete reinterpret_cast<const Lock*>(mutex);
}

int sg_mutex_try_lock(sg_mutex_t mutex) {
    if (!std::exchange(lock_of(mutex).held, true)) return 1;
    sg_actor_yield();  // the caller may be spinning
    return 0;
}

void sg_mutex_lock(sg_mutex_t mutex) {
    Lock& lock = lock_of(mutex);
    if (!std::exchange(lock.held, true)) return;
    auto* const turn = sg_sem_init(0);  // other actors may run in this call
    if (std::exchange(lock.held, true)) {
        lock.sleepers.push_back(turn);
        sg_sem_acquire(turn);
    }
    sg_sem_destroy(turn);
}

/// It stays held if it passes to a sleeper.
void sg_mutex_unlock(sg_mutex_t mutex) {
    Lock& lock = lock_of(mutex);
    lock.held = !lock.sleepers.empty();
    wake_first(lock.sleepers);
}

sg_cond_t sg_cond_init() {
    return reinterpret_cast<sg_cond_t>(new Sleepers);
}

void sg_cond_destroy(const_sg_cond_t cond) {
    delete reinterpret_cast<const Sleepers*>(cond);
}

/// A negative delay is no limit. Returns 1 if the time ran out.
int sg_cond_wait_for(sg_cond_t cond, sg_mutex_t mutex, double delay) {
    auto* const signal = sg_sem_init(0);
    sleepers_of(cond).push_back(signal);
    sg_mutex_unlock(mutex);
    const int timed_out = sg_sem_acquire_timeout(signal, delay);
    if (timed_out != 0) std::erase(sleepers_of(cond), signal);
    sg_sem_destroy(signal);
    sg_mutex_lock(mutex);
    return timed_out;
}

void sg_cond_wait(sg_cond_t cond, sg_mutex_t mutex) {
    sg_cond_wait_for(cond, mutex, -1);
}

void sg_cond_notify_one(sg_cond_t cond) {
    wake_first(sleepers_of(cond));
}

void sg_cond_notify_all(sg_cond_t cond) {
    for (auto* const signal : std::exchange(sleepers_of(cond), {})) sg_sem_release(signal);
}
