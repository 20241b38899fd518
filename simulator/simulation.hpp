#pragma once

#include <nlohmann/json.hpp>

#include "drivers/common/machine_file.hpp"
#include "drivers/common/timed_work.hpp"
#include "runtime/policies/catalogue.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay::simulator {

/// All that a simulation's result depends on. 0 leaves a number to be chosen.
struct Request {
    std::string routine = driver::hpl_solve_name;
    std::string graph_file;  ///< In place of the routine.
    Index order = 32768;
    Index width = 0;
    Index height = 0;
    int grid_rows = 0;
    driver::MachineDescription machine;  ///< Each GPU's bus is given.
    std::string eviction = "auto";       ///< Or "planned", or "demand".
    double noise = 0;
    std::uint32_t seed = 1;
    EngineOptions engine;  ///< The policy with its options, the window and the traces.
};

/// Writes the traces, and returns the result. docs/schedulers.md gives its keys.
nlohmann::json simulate(const Request& request);

/// One of Inlay's, a plug-in, or the rewrite of one of StarPU's. Throws for any other.
PolicyMaker policy_to_simulate(const std::string& name);

/// The keys that a policy asks for, when it starts with these options on a small machine.
std::set<std::string> options_taken_by(const std::string& policy,
                                       const std::vector<std::string>& options);

}  // namespace inlay::simulator
