#pragma once

#include <atomic>

#include "drivers/health/heartbeats.hpp"
#include "drivers/health/records.hpp"

namespace inlay::health {

/// Finds out when no rank of a job gets anything done, and whose fault that is.
///
/// Every rank exchanges heartbeats with two judges: rank 0, and a deputy on another node if there
/// is one. Rank 0 speaks when the time is up, the deputy a little later, and then any other rank.
/// So someone speaks, whoever is stopped or cut off. Time in which this process was suspended does
/// not count.
class Watchdog {
public:
    /// `nodes` has each rank's, and `gpu` is as for Heartbeats. Collective, as is the destructor.
    Watchdog(const Communicator& ranks, std::vector<std::string> nodes, double timeout,
             const gpu::Device* gpu);

    /// Any thread may call it.
    void set_timeout(double seconds) { timeout_ = seconds; }

    struct Alarm {
        Stall stall;
        bool found_here = true;  ///< Otherwise a judge has said it, and told this rank.
    };
    /// One thread calls it several times a second. `moves` changes whenever this rank gets
    /// something done, and `busy` says whether it has a task to run.
    std::optional<Alarm> look(Index moves, bool busy);

    /// After a signal to stop, in place of `look`. A launcher sends one when it has lost a rank, so
    /// the judge that is to speak gets the ranks that had fallen silent. It takes up to a second.
    /// Under Open MPI 5 it takes a tenth, and misses a rank that has only just fallen silent.
    std::optional<Stall> take_leave();

    [[nodiscard]] bool is_deputy() const { return rank_ == deputy_; }

private:
    struct Partner {
        Index beats = 0;
        double last_heard = 0;
    };

    void advance_clock();
    /// The latest from each partner. It notes when they were heard.
    std::map<int, Beat> listen();

    int rank_;
    std::vector<std::string> nodes_;
    int deputy_;
    std::atomic<double> timeout_;
    Heartbeats heartbeats_;
    std::map<int, Partner> partners_;
    double last_look_;
    // These are on a clock that stands still while the process does.
    double awake_ = 0;
    double last_beat_ = 0;
    double last_move_ = 0;
    Index beats_sent_ = 0;
    Index known_moves_ = 0;
};

}  // namespace inlay::health
