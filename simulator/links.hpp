#pragma once

#include "drivers/common/machine_file.hpp"
#include "simulator/flows.hpp"

namespace inlay::simulator {

/// The links of one host. A memory is a GPU's number, or `no_gpu`.
class Links {
public:
    static constexpr double latency = 10e-6;  ///< Of each copy.

    explicit Links(const driver::MachineDescription& machine);

    [[nodiscard]] const Path& between(int from, int to) const { return paths_.at({from, to}); }

private:
    std::deque<Capacity> capacities_;
    std::map<std::pair<int, int>, Path> paths_;
};

}  // namespace inlay::simulator
