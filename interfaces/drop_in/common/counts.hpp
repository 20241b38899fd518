#pragma once
// What the application has called, which INLAY_VERBOSE and INLAY_REPORT print at its exit.

#include <atomic>

namespace inlay::drop_in {

/// Of a routine in one type, such as dsyevd.
struct Count {
    const char* name;
    bool is_missed;  ///< Inlay lacks the routine.
    std::atomic<long> calls = 0;
    std::atomic<long> tiled = 0;
    std::atomic<double> seconds_tiled = 0;
    std::atomic<double> seconds_handed_on = 0;
};

/// A count's place in the summaries. It stands apart, as calls may come before it is constructed.
struct Reported {
    explicit Reported(Count& its_count) noexcept;

    Count& count;
    mutable const Reported* next = nullptr;
};

/// The clock by which a report times calls. Those that are under way together share each second,
/// so that their times add up to no more than the run's.
double start_timing();
/// The seconds since that reading, less those of the calls that were timed within this one.
double stop_timing(double start);

/// For a forked child, which reports its own calls.
void restart_counts();

}  // namespace inlay::drop_in
