#pragma once

#include "algorithms/lu/lu_plan.hpp"

namespace inlay {

/// For the inverse from LU's factors. The width is that of a step.
inline Plan plan_inverse(const Target& target, const MatrixInfo& a) {
    const Index width = a.on_gpu() && !tiles_are_given(target, a)
                            ? std::min(gpu_width(target, a), cut(a.cols, tuning::inversion_steps,
                                                                 tuning::least_gpu_width))
                            : panel_width(target, a);
    const auto panel = Buffer::bytes_for({a.rows, std::min(width, a.cols)}, a.entry_bytes);
    Tiling squares = tiling_in_squares(target, a);
    squares.insist = true;  // in getrf's block columns, each step would be a single task
    return {.tilings = {squares},
            .width = width,
            .workspace = std::max(double(panel), square_workspace(a))};
}

/// For a condition estimate, which has a few columns, and a square while it takes a triangle's
/// norm.
inline Plan plan_estimate(const Target& target, const MatrixInfo& a) {
    constexpr double columns_held = 6;
    return {.tilings = {tiling_for_sweep(target, a)},
            .workspace = square_workspace(a) +
                         columns_held * double(Buffer::bytes_for({a.rows, 1}, sizeof(double) * 2))};
}

}  // namespace inlay
