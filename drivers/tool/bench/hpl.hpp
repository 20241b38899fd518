#pragma once
// HPL's solve, as `bench hpl` and `compare hpl` time it.

#include "drivers/common/layout.hpp"
#include "drivers/tool/bench/contest.hpp"

namespace inlay::bench {

/// It keeps references to the engine and the machine. Throws if the problem does not fit.
Contender hpl_solve(Engine& engine, const driver::Problem& problem, const driver::Machine& machine);
/// A solve of about a second at DGEMM's rate.
Index default_order(const driver::Setting& setting, const driver::Machine& machine);

/// Other libraries on HPL's matrix. Collective.
std::vector<Contender> hpl_peers(const Engine& engine, const driver::Machine& machine, Index order);
/// LAPACK's dgesv, with a thread for each of the engine's CPU workers.
Contender threaded_gesv(const Engine& engine, Index order);

}  // namespace inlay::bench
