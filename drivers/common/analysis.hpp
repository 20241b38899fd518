#pragma once

#include <nlohmann/json_fwd.hpp>

#include "runtime/starpu/engine.hpp"

namespace inlay::driver {

/// What the run that an engine has recorded on one rank says about its schedule: the keys that
/// docs/schedulers.md lists under "Results". `routine` is what ran, if it was one of Inlay's.
nlohmann::json analyse(const Engine& engine, std::string_view routine);

// Of such a result.

/// The time over the greatest of its lower bounds.
double over_bound(const nlohmann::json& result);
/// The share of the time with no task, in the mean over the GPUs or the cores.
double mean_idle(const nlohmann::json& result, bool of_gpus);

}  // namespace inlay::driver
