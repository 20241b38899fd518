#pragma once

#include "drivers/hpl/plan.hpp"

namespace inlay::hpl {

/// Does all the plan's runs, and writes their results. True if each was done and none failed.
/// Collective.
bool run_campaign(Engine& engine, driver::Machine machine, const Plan& plan,
                  const Options& options);

}  // namespace inlay::hpl
