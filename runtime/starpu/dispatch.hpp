#pragma once

#include "runtime/starpu/submitted_task.hpp"

namespace inlay {

/// Hands a task to StarPU. The task's sequence is told when it has ended.
void dispatch(Task task, const Devices& devices);

}  // namespace inlay
