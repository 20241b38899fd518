#include "simulator/flows.hpp"

#include <algorithm>
#include <cmath>

namespace inlay::simulator {

double rate_of(const Path& path) {
    double rate = HUGE_VAL;
    for (const Capacity* capacity : path) rate = std::min(rate, capacity->rate);
    return rate;
}

void Flows::start(Path path, double amount, Clock::Step done, double weight) {
    auto made = std::make_unique<Flow>(Flow{std::move(path), amount, weight, std::move(done)});
    Flow* const flow = made.get();
    under_way_.emplace(flow, std::move(made));
    for (Capacity* capacity : flow->path) capacity->flows.push_back(flow);
    divide(flow->path);
}

void Flows::divide(const Path& changed) {
    for (const Capacity* shared : changed) {
        for (Flow* const flow : shared->flows) {
            double rate = HUGE_VAL;
            for (const Capacity* capacity : flow->path) {
                double weights = 0;
                for (const Flow* other : capacity->flows) weights += other->weight;
                rate = std::min(rate, capacity->rate * flow->weight / weights);
            }
            if (rate == flow->rate) continue;
            flow->left = std::max(0.0, flow->left - flow->rate * (clock_.now() - flow->since));
            flow->since = clock_.now();
            flow->rate = rate;
            clock_.cancel(flow->end);
            flow->end = clock_.after(flow->left / rate, [this, flow] { end(*flow); });
        }
    }
}

void Flows::end(Flow& flow) {
    const auto kept = under_way_.extract(&flow);
    for (Capacity* capacity : flow.path) std::erase(capacity->flows, &flow);
    divide(flow.path);
    flow.done();
}

}  // namespace inlay::simulator
