#include "runtime/machine/network.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/clock.hpp"

namespace inlay {

double time_message(const Communicator& ranks, int partner, std::span<std::byte> message,
                    int round_trips) {
    const bool serves = ranks.rank() < partner;
    std::vector<double> times(round_trips);
    for (double& seconds : times) {
        const double start = now();
        for (const bool sends : {serves, !serves}) {
            sends ? ranks.send_receive(message, partner, 0, {}, {})
                  : ranks.send_receive({}, {}, 0, message, partner);
        }
        seconds = (now() - start) / 2;
    }
    std::ranges::sort(times);
    return times[round_trips / 2];
}

Network Network::measure(const Communicator& ranks, bool takes_turns, bool has_gpus) {
    if (ranks.size() == 1) return {.has_gpus = has_gpus};
    constexpr std::size_t long_message = 2 << 20;
    std::vector<std::byte> buffer;
    ranks.agree([&] { buffer.resize(long_message); });
    // Ranks half the job apart are on different nodes, if there are several. An odd one is left
    // out.
    const int half = ranks.size() / 2;
    const bool serves = ranks.rank() < half;
    const int partner = ranks.rank() + (serves ? half : -half);
    const auto median_seconds = [&](std::size_t bytes, int round_trips) {
        const double seconds =
            ranks.rank() == 2 * half
                ? 0
                : time_message(ranks, partner, std::span(buffer).first(bytes), round_trips);
        return ranks.max(serves ? seconds : 0);
    };
    return {.latency = median_seconds(sizeof(double), 15),
            .bandwidth = long_message / median_seconds(long_message, 3),
            .takes_turns = ranks.max(takes_turns ? 1 : 0) > 0,
            .has_gpus = ranks.max(has_gpus ? 1 : 0) > 0};
}

double Network::piece_bytes() const {
    constexpr double seconds = 2e-3;  // ten times what it takes to start a message
    return std::clamp(seconds * bandwidth, double(256 << 10), double(32 << 20));
}

// Pieces are copied once more at each end, which pays only where there are stages to overlap.
Network::Broadcast Network::plan_broadcast(double bytes, Index ranks,
                                           double largest_message) const {
    constexpr double fewest_pieces = 4;
    const bool overlaps = (has_gpus || ranks > 2) && bytes >= fewest_pieces * piece_bytes();
    if (!overlaps && bytes <= largest_message) return {};
    const double piece = std::min(piece_bytes(), largest_message / fewest_pieces);
    // A chain takes (pieces + ranks) times a piece's time, and a tree about twice pieces.
    return {piece, bytes / piece >= double(ranks) / 2 ? 1 : 2};
}

double Network::reduction_seconds(int ranks) const {
    constexpr double time_slice = 2e-3;
    constexpr double trip_to_gpu = 6e-6;  // measured by inlay-panel-bench
    return latency * std::ceil(std::log2(ranks)) + (takes_turns ? time_slice
                                                    : has_gpus  ? trip_to_gpu
                                                                : 0);
}

}  // namespace inlay
