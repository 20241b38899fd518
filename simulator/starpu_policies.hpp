#pragma once

#include "runtime/policies/catalogue.hpp"

namespace inlay::simulator {

/// StarPU's policies that have been written again against inlay/policy.hpp, by their names.
const std::map<std::string, PolicyMaker>& rewritten_policies();

}  // namespace inlay::simulator
