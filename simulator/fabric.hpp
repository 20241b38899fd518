#pragma once

#include "drivers/common/machine_file.hpp"
#include "simulator/flows.hpp"

namespace inlay::simulator {

/// The network. Each host has one link each way to a switch that is never the limit.
class Fabric {
public:
    Fabric(const driver::MachineDescription::Hosts& hosts, Clock& clock, Flows& flows);

    [[nodiscard]] double latency() const { return latency_; }
    [[nodiscard]] double rate() const { return outward_.front().rate; }
    [[nodiscard]] double bytes_sent() const { return bytes_sent_; }

    /// The ranks, and which of their meetings it is.
    using Occasion = std::pair<std::vector<int>, Index>;
    /// Once all have come, each one's step follows after this long.
    void meet(const Occasion& occasion, double seconds, Clock::Step step);
    /// Both ends offer it. All that one rank sends to another goes in one queue.
    void offer(int from, int to, Index number, double bytes, Clock::Step done);

private:
    struct Packet {
        double bytes;
        Clock::Step arrived;
    };
    void send(int from, int to, Packet packet);
    void start_next(int from, int to);

    Clock& clock_;
    Flows& flows_;
    double latency_;
    std::vector<Capacity> outward_;
    std::vector<Capacity> inward_;
    std::map<Occasion, std::vector<Clock::Step>> meetings_;
    std::map<std::tuple<int, int, Index>, Clock::Step> offered_;
    std::map<std::pair<int, int>, std::deque<Packet>> queues_;  // the first is under way
    double bytes_sent_ = 0;
};

}  // namespace inlay::simulator
