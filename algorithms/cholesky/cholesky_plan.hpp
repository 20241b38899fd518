#pragma once

#include "algorithms/lu/lu_plan.hpp"

namespace inlay {

/// A distributed matrix's panel is its column block, whichever triangle is factored. A local one's
/// is a tile wide, and is read where it lies, so only squares on the diagonal are copied.
inline Plan plan_cholesky(const Target& target, Triangle triangle, const MatrixInfo& a) {
    using namespace tuning;
    Plan plan{.tilings = {}, .keeps_to_gpus = a.on_gpu()};
    Tiling tiling{.tile = {}, .insist = true, .lent = others_help_to_factor(target, a)};
    if (a.block) {
        const Index width = plan.width.emplace(a.block->cols);
        const Index rows = round_up(std::max(least_cholesky_rows, cholesky_squares * width),
                                    triangle == Triangle::lower ? a.block->rows : a.block->cols);
        tiling.tile = {target.most.gpus > 0 && !target.beyond_gpus ? uncut : rows, width};
        const Shape gathered_squares{a.block->rows == width ? 0 : a.rows, std::min(width, a.rows)};
        plan.workspace = panel_workspace(a, width) + a.bytes_of(gathered_squares);
    } else {
        Index width = panel_width(target, a);
        if (target.own.gpus == 0 && !target.tile_width) {
            const auto columns = Index(cholesky_columns * std::sqrt(target.own.cores));
            width = std::min(widest_cholesky_tile, cut(a.rows, columns, least_cholesky_width));
        }
        tiling.tile = {a.on_gpu() ? uncut : cholesky_squares * width, width};
        constexpr double squares_in_use = 4;
        const Index side = std::min(a.rows, width);
        plan.workspace = squares_in_use * a.bytes_of({side, side});
    }
    return std::move(plan).with(tiling.writing(triangle));
}

}  // namespace inlay
