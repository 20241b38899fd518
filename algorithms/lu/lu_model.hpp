#pragma once

#include "perfmodels/model.hpp"
#include "runtime/data/distribution.hpp"
#include "runtime/machine/network.hpp"

namespace inlay {

/// HPL's solve on ranks that are all alike.
struct ModelledSolve {
    Index order = 0;
    Index width = 1;
    double devices = 1;  ///< Of each rank: GPUs, or else cores.
    bool gpus = false;
    GridSize grid{};
    Network network{};
    Index tallest_gathered = 0;
};

/// Step by step, from the times that the device's model gives the tasks. docs/cluster.md has the
/// reasoning.
double predict_seconds(const ModelledSolve& solve, DeviceModel& model);

}  // namespace inlay
