#pragma once

#include "runtime/trace/recorder.hpp"

namespace inlay::driver {

/// Tasks with the same times on each class of device, and how many there are. A time is infinite
/// where the task cannot run.
using TaskKinds = std::map<std::vector<double>, double>;

/// The least time in which the devices could share the work if tasks could be split and none
/// waited for another. `devices` counts those of each class. It never exceeds the optimum of that
/// linear program, and is within about 0.1% of it.
double area_bound(const TaskKinds& kinds, const std::vector<int>& devices);

/// The longest chain of tasks, each at the least of its predicted and real times.
double critical_path_bound(const Timeline& timeline);

/// The bytes that must go from the host to GPUs that hold `capacity` together, for the tasks that
/// no core may run. With `one_product`, the tasks are those of one GEMM.
double least_traffic(const Timeline& timeline, double capacity, bool one_product);

}  // namespace inlay::driver
