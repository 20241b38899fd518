#pragma once

#include "runtime/data/distribution.hpp"
#include "simulator/host.hpp"
#include "simulator/stored_graph.hpp"

namespace inlay::simulator {

/// What is simulated: HPL's solve, a routine on square matrices, or the tasks of a file.
struct Workload {
    std::string routine;
    std::optional<StoredGraph> graph;
    Index order = 0;
    Index width = 0;   ///< Of a tile; 0 chooses it.
    Index height = 0;  ///< Likewise.
    GridSize grid;
    /// Where the data do not fit the GPUs, the graph plans each eviction, as it does on hardware.
    /// Otherwise they are made when a GPU is full, and the policy may choose the victim.
    bool planned_eviction = true;

    struct Done {
        double flops = 0;
        Index width = 0;
    };
    /// One rank's program. Throws for what cannot be simulated.
    Done run(Engine& engine, Host& host) const;
};

}  // namespace inlay::simulator
