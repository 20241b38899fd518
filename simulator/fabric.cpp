#include "simulator/fabric.hpp"

namespace inlay::simulator {

Fabric::Fabric(const driver::MachineDescription::Hosts& hosts, Clock& clock, Flows& flows)
    : clock_(clock),
      flows_(flows),
      latency_(hosts.latency),
      outward_(hosts.count, {hosts.link}),
      inward_(outward_) {}

void Fabric::meet(const Occasion& occasion, double seconds, Clock::Step step) {
    std::vector<Clock::Step>& come = meetings_[occasion];
    come.push_back(std::move(step));
    if (come.size() < occasion.first.size()) return;
    for (Clock::Step& each : come) clock_.after(seconds, std::move(each));
    meetings_.erase(occasion);
}

// Sends are synchronous. The question and its answer wait behind earlier bytes, as over TCP.
void Fabric::offer(int from, int to, Index number, double bytes, Clock::Step done) {
    auto other_end = offered_.extract({from, to, number});
    if (!other_end) {
        offered_.emplace(std::tuple(from, to, number), std::move(done));
        return;
    }
    Clock::Step arrived = [first = std::move(other_end.mapped()), second = std::move(done)] {
        first();
        second();
    };
    Clock::Step answered = [=, this, arrived = std::move(arrived)] {
        send(from, to, {bytes, arrived});
    };
    send(from, to, {0, [=, this, answered = std::move(answered)] {
                        send(to, from, {0, answered});
                    }});
}

void Fabric::send(int from, int to, Packet packet) {
    std::deque<Packet>& queue = queues_[{from, to}];
    if (queue.empty() && packet.bytes == 0) {
        clock_.after(latency_, std::move(packet.arrived));
        return;
    }
    queue.push_back(std::move(packet));
    if (queue.size() == 1) start_next(from, to);
}

void Fabric::start_next(int from, int to) {
    std::deque<Packet>& queue = queues_[{from, to}];
    flows_.start({&outward_[from], &inward_[to]}, queue.front().bytes, [this, from, to, &queue] {
        bytes_sent_ += queue.front().bytes;
        do {
            clock_.after(latency_, std::move(queue.front().arrived));
            queue.pop_front();
        } while (!queue.empty() && queue.front().bytes == 0);
        if (!queue.empty()) start_next(from, to);
    });
}

}  // namespace inlay::simulator
