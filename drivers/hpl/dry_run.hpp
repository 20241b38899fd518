#pragma once

#include "drivers/hpl/plan.hpp"
#include "drivers/hpl/site.hpp"

namespace inlay::hpl {

/// Puts what the options say of a cluster in place of what was found here. The machine then points
/// to the GPU's model that is returned, if one is.
std::unique_ptr<DeviceModel> stand_in(driver::Machine& machine, const Options& options);

/// Prints each problem's memory and predicted time, and writes the files that the options name.
void show_plan(const Plan& plan, const Site& site, const Options& options);

}  // namespace inlay::hpl
