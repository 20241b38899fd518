#pragma once

#include "drivers/common/layout.hpp"
#include "drivers/tool/workload.hpp"

namespace inlay::bench {

/// It keeps references to the engine and the machine. Throws if the problem does not fit.
Contender hpl_solve(Engine& engine, const driver::Problem& problem, const driver::Machine& machine);
/// A solve of about a second at DGEMM's rate.
Index default_order(const driver::Setting& setting, const driver::Machine& machine);

/// The workload through Inlay's public routines, with its error and workspace. Collective.
Contender inlay_on(const Runtime& runtime, const Workload& load, char type);

}  // namespace inlay::bench
