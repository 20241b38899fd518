#pragma once

#include "drivers/common/timed_work.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay::simulator {

/// What is simulated: HPL's solve, a routine on square matrices, or the tasks of a file.
struct Workload {
    std::string routine = driver::hpl_solve_name;
    std::string graph_file;
    Index order = 32768;
    Index width = 0;   ///< Of a tile; 0 chooses it.
    Index height = 0;  ///< Likewise.
    /// Where the data do not fit the GPUs, the graph plans each eviction, as it does on hardware.
    /// Otherwise they are made when a GPU is full, and the policy may choose the victim.
    bool planned_eviction = true;

    /// Records the work, fills in the width, and returns the flops. Throws for what cannot be
    /// simulated.
    double run(Engine& engine);
};

}  // namespace inlay::simulator
