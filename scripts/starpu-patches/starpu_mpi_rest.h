// Built into StarPU-MPI, whose thread otherwise polls without a pause and under a lock that every
// send needs: it takes half of a core that it shares, or, told to yield, holds up all the workers.

#include <math.h>
#include <sched.h>
#include <starpu.h>
#include <time.h>

static double idle_polling;  // microseconds, from STARPU_MPI_IDLE_POLLING

/// The workers have only just run out of tasks, so they wait for a message and need no core.
static int workers_await_message(double now) {
    static double last_task;
    static int tasks_left;
    if (idle_polling <= 0 || starpu_task_nready() > 0) return 0;
    const int left = starpu_task_nsubmitted();
    if (left != tasks_left) last_task = now;
    tasks_left = left;
    return now - last_task < idle_polling;
}

/// Ends a round of polling. The longer nothing has happened, the longer it waits for a request.
static void rest(starpu_pthread_cond_t* new_request, starpu_pthread_mutex_t* held, int in_flight) {
    const double round_that_copied = 8;  // microseconds, as are the others
    const double spin = 30;
    const double longest_wait = in_flight ? 100 : 1000;
    static double last_event;
    static double last_round;
    static int was_in_flight;

    const double now = starpu_timing_now();
    if (in_flight != was_in_flight || (in_flight && now - last_round > round_that_copied))
        last_event = now;
    was_in_flight = in_flight;
    if (now - last_event > spin && workers_await_message(now)) {
        starpu_pthread_mutex_unlock(held);
        sched_yield();
        starpu_pthread_mutex_lock(held);
    } else if (now - last_event > spin) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += (long)(1e3 * fmin((now - last_event) / 4, longest_wait));
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        if (starpu_pthread_cond_timedwait(new_request, held, &until) == 0)
            last_event = starpu_timing_now();
    }
    last_round = starpu_timing_now();
}
