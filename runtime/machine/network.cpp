#include "runtime/machine/network.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/clock.hpp"

namespace inlay {

Network Network::measure(const Communicator& ranks, bool takes_turns, bool has_gpus) {
    if (ranks.size() == 1) return {.has_gpus = has_gpus};
    constexpr std::size_t long_message = 2 << 20;
    std::vector<std::byte> buffers;
    ranks.agree([&] { buffers.resize(2 * long_message); });
    // Ranks half the job apart are on different hosts, if there are several.
    const int to = (ranks.rank() + ranks.size() / 2) % ranks.size();
    const int from = (ranks.rank() + ranks.size() - ranks.size() / 2) % ranks.size();
    const auto median_seconds = [&](std::size_t bytes, int rounds) {
        std::vector<double> times(rounds);
        for (double& seconds : times) {
            const double start = now();
            ranks.send_receive(std::span(buffers).first(bytes), to, 0,
                               std::span(buffers).last(bytes), from);
            seconds = now() - start;
        }
        std::ranges::sort(times);
        return ranks.max(times[rounds / 2]);
    };
    return {.latency = median_seconds(sizeof(double), 15),
            .bandwidth = long_message / median_seconds(long_message, 3),
            .takes_turns = ranks.max(takes_turns ? 1 : 0) > 0,
            .has_gpus = ranks.max(has_gpus ? 1 : 0) > 0};
}

double Network::reduction_seconds(int ranks) const {
    constexpr double time_slice = 2e-3;
    constexpr double trip_to_gpu = 25e-6;
    return latency * std::ceil(std::log2(ranks)) + (takes_turns ? time_slice
                                                    : has_gpus  ? trip_to_gpu
                                                                : 0);
}

}  // namespace inlay
