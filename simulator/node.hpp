#pragma once

#include <functional>
#include <string>

namespace inlay::simulator {

/// The machine that the next engine will find.
struct Node {
    int cpus = 12;
    int gpus = 1;
    std::string core_model = "h100-host-core";
    std::string gpu_model = "h100";
    double core_speed = 1;
    double gpu_speed = 1;
    std::size_t gpu_memory = std::size_t{78} << 30;
    double peer_bus = 0;  ///< Bytes a second between two GPUs; 0 for the same as to the host.

    /// Memory 0 is the host's, and 1 the first GPU's.
    [[nodiscard]] double rate_between(int from, int to, double bus) const {
        return from > 0 && to > 0 && peer_bus > 0 ? peer_bus : bus;
    }
};

Node& node();

/// Runs `body` in a simulation of the node, and returns its status. Once in a process.
int inside_simulation(const std::function<int()>& body);

/// Adds a copy between two memories to the trace.
void note_copy(int from, int to, double bytes);

}  // namespace inlay::simulator
