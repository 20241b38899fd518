#pragma once

#include "algorithms/lu/lu_plan.hpp"

namespace inlay {

/// For making A's reflectors, or Q from them.
inline Plan plan_qr(const Target& target, const MatrixInfo& a) {
    const Index width = a.block ? a.block->cols : panel_width(target, a);
    Shape tile{uncut, width};
    if (!a.block && !a.on_gpu()) {
        if (target.own.gpus > 0) {
            tile.rows = strip_for_gpu(target, a, width).rows;
        } else if (a.rows >= tuning::tall_ratio * a.cols) {
            // There are too few columns to share among the cores, so they share the rows.
            tile.cols = target.tile_width.value_or(
                std::min(tuning::widest_tall_panel, best_panel_width(a.cols, {1, 0})));
            tile.rows = cut(a.rows, target.own.cores, tuning::tall_ratio * tile.cols);
        }
    }
    return {.tilings = {{.tile = tile, .insist = true, .lent = others_help_to_factor(target, a)}},
            .workspace = panel_workspace(a, width),
            .keeps_to_gpus = a.on_gpu()};
}

/// The same where the reflectors are also applied to C, on this side.
inline Plan plan_qr(const Target& target, const MatrixInfo& a, const MatrixInfo& c,
                    Side side = Side::left) {
    Plan plan = plan_qr(target, a);
    const MatrixInfo left = c.transposed_if(side == Side::right);
    Tiling tiling = tiling_for_sweep(target, left).transposed_if(side == Side::right);
    if (!c.block) {
        tiling.tile.rows = plan.tilings.front().tile.rows;
        // On a GPU, one strip's small kernels run beside another's large ones.
        if (c.on_gpu())
            tiling.tile.cols = std::min(tiling.tile.cols, cut(left.cols, 2, gpu_width(target, c)));
    }
    return std::move(plan).with(tiling);
}

}  // namespace inlay
