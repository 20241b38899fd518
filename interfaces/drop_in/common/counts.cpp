#include "interfaces/drop_in/common/counts.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <mutex>

#include "interfaces/drop_in/common/settings.hpp"
#include "runtime/base/clock.hpp"

namespace inlay::drop_in {
namespace {

const Reported* first_reported = nullptr;
const Reported** end_of_reported = &first_reported;

double counting_since = now();

class SharedClock {
public:
    double read_and_add(int calls) {
        const std::scoped_lock lock(mutex_);
        const double time = now();
        if (calls_ > 0) reading_ += (time - read_at_) / calls_;
        read_at_ = time;
        calls_ += calls;
        return reading_;
    }

private:
    std::mutex mutex_;
    int calls_ = 0;
    double reading_ = 0;
    double read_at_ = 0;
};
constinit SharedClock shared_clock;
thread_local int calls_being_timed = 0;
thread_local double seconds_given_out = 0;

template <class Visit>
void for_each_called(bool missed, Visit visit) {
    for (const Reported* each = first_reported; each != nullptr; each = each->next) {
        if (each->count.calls > 0 && each->count.is_missed == missed) visit(each->count);
    }
}

/// The sum over the routines that Inlay has, or over those that it lacks.
struct Total {
    explicit Total(bool of_missed) {
        for_each_called(of_missed, [this](const Count& count) {
            calls += count.calls;
            seconds += count.seconds_tiled + count.seconds_handed_on;
        });
    }
    long calls = 0;
    double seconds = 0;
};

void print_report() {
    const Total had(false);
    const Total missed(true);
    const long calls = had.calls + missed.calls;
    if (calls == 0 && settings().report != getpid()) return;
    const double run = now() - counting_since;
    std::fprintf(stderr, "inlay: %s (process %d) ran for %.3f s, with %.3f s in %ld %s calls\n",
                 program_invocation_short_name, getpid(), run, had.seconds + missed.seconds, calls,
                 INLAY_LIBRARY_NAME);
    if (calls == 0) return;
    if (had.calls > 0)
        std::fputs("inlay: routine      tiled    seconds  handed on    seconds\n", stderr);
    for_each_called(false, [](const Count& count) {
        std::fprintf(stderr, "inlay: %-7s %10ld %10.3f %10ld %10.3f\n", count.name,
                     count.tiled.load(), count.seconds_tiled.load(), count.calls - count.tiled,
                     count.seconds_handed_on.load());
    });
    if (missed.calls > 0) std::fputs("inlay: missed       calls    seconds\n", stderr);
    for_each_called(true, [](const Count& count) {
        std::fprintf(stderr, "inlay: %-7s %10ld %10.3f\n", count.name, count.calls.load(),
                     count.seconds_handed_on.load());
    });
    std::fprintf(stderr, "inlay: routines that Inlay has took %.0f%% of the run",
                 100 * had.seconds / run);
    if (missed.calls > 0)
        std::fprintf(stderr, ", and those that it lacks %.0f%%", 100 * missed.seconds / run);
    std::fputc('\n', stderr);
    if (!may_tile())
        std::fputs("inlay: with no GPU, calls are tiled only if INLAY_MIN_SIZE is set\n", stderr);
}

[[gnu::destructor]] void print_counts() {
    if (settings().report) print_report();
    if (!settings().verbose) return;
    for_each_called(false, [](const Count& count) {
        std::fprintf(stderr, "inlay: %s %ld calls, %ld tiled\n", count.name, count.calls.load(),
                     count.tiled.load());
    });
}

}  // namespace

Reported::Reported(Count& its_count) noexcept : count(its_count) {
    *std::exchange(end_of_reported, &next) = this;
}

// A thread has one share of the clock, however its calls nest.
double start_timing() {
    return shared_clock.read_and_add(calls_being_timed++ == 0 ? 1 : 0) - seconds_given_out;
}

double stop_timing(double start) {
    const double reading = shared_clock.read_and_add(--calls_being_timed == 0 ? -1 : 0);
    const double seconds = std::max(0.0, reading - seconds_given_out - start);
    seconds_given_out += seconds;
    return seconds;
}

void restart_counts() {
    std::construct_at(&shared_clock);
    counting_since = now();
    for (const bool missed : {false, true}) {
        for_each_called(missed, [](Count& count) {
            count.calls = count.tiled = 0;
            count.seconds_tiled = count.seconds_handed_on = 0;
        });
    }
}

}  // namespace inlay::drop_in
