#pragma once
// Work that shares something: copies on a link, or kernels on a GPU.

#include <memory>
#include <vector>

#include "simulator/clock.hpp"

namespace inlay::simulator {

struct Flow;

/// It is divided among the flows that use it, in proportion to their weights.
struct Capacity {
    double rate = 1;  ///< A second.
    std::vector<Flow*> flows{};
};
using Path = std::vector<Capacity*>;

/// Of a flow that has the path to itself.
double rate_of(const Path& path);

struct Flow {
    Path path;
    double left = 0;
    double weight = 1;
    Clock::Step done;
    double rate = 0;
    double since = 0;
    Clock::Event end{-1, 0};
};

/// Each flow goes at the least of its shares along its path.
class Flows {
public:
    explicit Flows(Clock& clock) : clock_(clock) {}

    void start(Path path, double amount, Clock::Step done, double weight = 1);

private:
    void divide(const Path& changed);
    void end(Flow& flow);

    Clock& clock_;
    std::map<const Flow*, std::unique_ptr<Flow>> under_way_;
};

}  // namespace inlay::simulator
