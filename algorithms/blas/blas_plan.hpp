#pragma once

#include "algorithms/common/plan.hpp"
#include "perfmodels/model.hpp"

namespace inlay {

/// Of one GEMM task, from the shapes of its A, B and C.
using ProductCost = std::function<Cost(Shape, Shape, Shape)>;

/// The tile of C with which these cores are predicted to finish a product first.
Shape best_product_tile(Shape c, Index depth, const ProductCost& cost_of_task, DeviceModel& core,
                        Index cores);

Plan plan_gemm(const Target& target, const MatrixInfo& a, const MatrixInfo& b, const MatrixInfo& c,
               const ProductCost& cost_of_task);

/// For a matrix that a square one multiplies, or is solved for, on this side.
Tiling tiling_to_solve_for(const Target& target, const MatrixInfo& b, Side side = Side::left);
/// For that square one, if it is triangular.
Tiling tiling_to_solve_with(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                            Side side = Side::left);
/// For a factor of syrk's or syr2k's C, in rows like C's squares.
Tiling tiling_of_factor(const Target& target, const MatrixInfo& a);

/// Whether cuBLAS's own call on a triangle beats the products that would take its place, in so many
/// tasks. The graph has a GPU.
bool is_one_call_quicker(const Graph& graph, const Cost& of_call, Cost of_products, Index tasks);

}  // namespace inlay
