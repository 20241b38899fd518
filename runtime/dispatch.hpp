#pragma once

#include "runtime/task.hpp"

struct starpu_sched_policy;

namespace inlay {

/// Hands a task to StarPU. The task's ledger is told when it has ended.
void dispatch(Task task);

/// The engine's Placement, as a StarPU policy.
starpu_sched_policy* placement_policy();

}  // namespace inlay
