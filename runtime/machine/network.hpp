#pragma once

#include "runtime/machine/communicator.hpp"

namespace inlay {

/// What a message between two ranks costs. Unmeasured, it is a link of 100 Gbit/s.
struct Network {
    double latency = 2e-6;      ///< Seconds for a short message.
    double bandwidth = 12.5e9;  ///< Bytes a second into each rank, while all send at once.
    /// Some ranks take turns on a core or a GPU, so an answer may have to wait for a turn.
    bool takes_turns = false;
    bool has_gpus = false;  ///< Some ranks have.

    /// The slowest rank's, and so the same on all. It takes a few milliseconds. Collective.
    static Network measure(const Communicator& ranks, bool takes_turns, bool has_gpus);

    /// One short reduction inside a collective task on so many ranks.
    [[nodiscard]] double reduction_seconds(int ranks) const;
};

}  // namespace inlay
