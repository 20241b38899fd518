#pragma once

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
};

Node& node();

}  // namespace inlay::simulator
