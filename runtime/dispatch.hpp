#pragma once

#include "runtime/task.hpp"

namespace inlay {

/// Hands a task to StarPU. The task's ledger is told when it has ended.
void dispatch(Task task);

}  // namespace inlay
