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

template <class Visit>
void for_each_called(Visit visit) {
    for (const Reported* each = first_reported; each != nullptr; each = each->next) {
        if (each->count.calls > 0) visit(each->count);
    }
}

void print_report() {
    long calls = 0;
    double seconds = 0;
    for_each_called([&](const Count& count) {
        calls += count.calls;
        seconds += count.seconds_tiled + count.seconds_handed_on;
    });
    if (calls == 0 && settings().report != getpid()) return;
    std::fprintf(stderr, "inlay: %s (process %d) ran for %.3f s, with %.3f s in %ld %s calls\n",
                 program_invocation_short_name, getpid(), now() - counting_since, seconds, calls,
                 INLAY_LIBRARY_NAME);
    if (calls == 0) return;
    std::fputs("inlay: routine      tiled    seconds  handed on    seconds\n", stderr);
    for_each_called([](const Count& count) {
        std::fprintf(stderr, "inlay: %-7s %10ld %10.3f %10ld %10.3f\n", count.name,
                     count.tiled.load(), count.seconds_tiled.load(), count.calls - count.tiled,
                     count.seconds_handed_on.load());
    });
    if (!may_tile())
        std::fputs("inlay: with no GPU, calls are tiled only if INLAY_MIN_SIZE is set\n", stderr);
}

[[gnu::destructor]] void print_counts() {
    if (settings().report) print_report();
    if (!settings().verbose) return;
    for_each_called([](const Count& count) {
        std::fprintf(stderr, "inlay: %s %ld calls, %ld tiled\n", count.name, count.calls.load(),
                     count.tiled.load());
    });
}

}  // namespace

Reported::Reported(Count& its_count) noexcept : count(its_count) {
    *std::exchange(end_of_reported, &next) = this;
}

double start_timing() {
    return shared_clock.read_and_add(1);
}

double stop_timing() {
    return shared_clock.read_and_add(-1);
}

void restart_counts() {
    std::construct_at(&shared_clock);
    counting_since = now();
    for_each_called([](Count& count) {
        count.calls = count.tiled = 0;
        count.seconds_tiled = count.seconds_handed_on = 0;
    });
}

}  // namespace inlay::drop_in
