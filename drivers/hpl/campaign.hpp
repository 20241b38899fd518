#pragma once

#include "drivers/hpl/plan.hpp"
#include "drivers/hpl/results.hpp"
#include "drivers/hpl/site.hpp"

namespace inlay::hpl {

/// Does all the plan's runs, or the check, and writes the results. True if the exit status should
/// be 0. Collective over the job, whose sites start each run together.
bool run_campaign(const Site& site, const Plan& plan, const Options& options,
                  const Followers& followers);

}  // namespace inlay::hpl
