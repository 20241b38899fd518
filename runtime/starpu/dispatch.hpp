#pragma once

#include "runtime/starpu/submitted_task.hpp"

namespace inlay {

/// Hands a task to StarPU. The task's sequence is told when it has ended.
void dispatch(Task task, const Devices& devices);

/// Submits a task for each other member of its crew, if it has one. The leader calls this once it
/// is running, so that no helper can hold up the worker that the leader needs.
void call_helpers(const SubmittedTask& leader);

}  // namespace inlay
