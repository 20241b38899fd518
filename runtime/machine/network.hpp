#pragma once

#include <cmath>

#include "runtime/machine/communicator.hpp"

namespace inlay {

/// The seconds that it takes one way, in the median of some round trips. Both ranks call it, and
/// the lower one's result counts.
double time_message(const Communicator& ranks, int partner, std::span<std::byte> message,
                    int round_trips);

/// What a message between two ranks costs. Unmeasured, it is a link of 100 Gbit/s.
struct Network {
    double latency = 2e-6;  ///< Seconds for a short message.
    double bandwidth =
        12.5e9;  ///< Bytes a second from one rank to another, while half the ranks send.
    /// Some ranks take turns on a core or a GPU, so an answer may have to wait for a turn.
    bool takes_turns = false;
    bool has_gpus = false;  ///< Some ranks have.
    /// All ranks' GPUs, or with none their cores, get the same bits from the same work.
    bool rounds_alike = true;
    double flops = 0;  ///< The slowest rank's rate in FP64 GEMM, to weigh a message against.

    /// The slowest rank's, and so the same on all. It takes a few milliseconds. Collective.
    static Network measure(const Communicator& ranks, bool takes_turns, bool has_gpus);

    /// How something long gets from one rank to others.
    struct Broadcast {
        /// It travels in pieces of this size, if at all. A rank passes each on as soon as it has
        /// it, and a GPU's bus carries one while the link carries another.
        std::optional<double> piece_bytes;
        Index fan_out = 2;  ///< How many ranks each sends to.
    };
    /// `ranks` counts the one that has it.
    [[nodiscard]] Broadcast plan_broadcast(double bytes, Index ranks,
                                           double largest_message = HUGE_VAL) const;
    /// The size of a piece, unless messages must be shorter.
    [[nodiscard]] double piece_bytes() const;

    /// One short reduction inside a collective task on so many ranks.
    [[nodiscard]] double reduction_seconds(int ranks) const;
};

}  // namespace inlay
