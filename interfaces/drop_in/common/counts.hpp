#pragma once
// What the application has called, which INLAY_VERBOSE and INLAY_REPORT print at its exit.

#include <atomic>

#include "interfaces/drop_in/common/request.hpp"

namespace inlay::drop_in {

struct Count {
    std::atomic<long> calls;
    std::atomic<long> tiled;
    std::atomic<double> seconds_tiled;
    std::atomic<double> seconds_handed_on;
};

/// By type. The file with a routine's symbols defines them, so none can be left out.
using Counts = std::array<Count, 4>;
#define INLAY_DECLARE_COUNTS(name, Description) \
    [[gnu::visibility("hidden")]] extern Counts name##_counts;
INLAY_FOR_EACH_ROUTINE(INLAY_DECLARE_COUNTS)
#undef INLAY_DECLARE_COUNTS

/// The clock by which a report times calls. Those that are under way together share each second,
/// so that their times add up to no more than the run's. Each gives its reading.
double start_timing();
double stop_timing();

/// For a forked child, which reports its own calls.
void restart_counts();

}  // namespace inlay::drop_in
