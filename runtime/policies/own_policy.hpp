#pragma once

#include "inlay/policy.hpp"

namespace inlay {

/// Each GPU runs the tasks on its own tiles, and the cores those that are quicker on the host, all
/// by priority. An idle core takes work from the far end of a GPU's queue, if it can finish that
/// before the GPU would reach it; a GPU takes work back when the critical path needs it.
/// With several GPUs, the links come first: docs/policies.md gives those rules.
std::unique_ptr<sched::Policy> make_own_policy(const sched::Machine& machine);

}  // namespace inlay
