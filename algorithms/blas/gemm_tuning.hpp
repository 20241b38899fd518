#pragma once

#include <functional>

#include "perfmodels/model.hpp"
#include "runtime/base/block.hpp"

namespace inlay {

/// Of one GEMM task, from the shapes of its A, B and C.
using ProductCost = std::function<Cost(Shape, Shape, Shape)>;

/// The tile of C with which these cores are predicted to finish a product first.
Shape best_product_tile(Shape c, Index depth, const ProductCost& cost_of_task, DeviceModel& core,
                        Index cores);

}  // namespace inlay
