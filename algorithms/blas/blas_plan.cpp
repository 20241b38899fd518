#include "algorithms/blas/blas_plan.hpp"

#include <algorithm>
#include <limits>

#include "codelets/blas/gemm.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay {
namespace {

bool cores_share_columns(const Target& target, const MatrixInfo& b) {
    return b.cols >= target.own.cores * tuning::least_solve_width;
}

Tiling tiling_of_right_sides(const Target& target, const MatrixInfo& b) {
    if (tiles_are_given(target, b) || (target.own.gpus > 0 && !b.on_gpu()))
        return tiling_for_sweep(target, b);
    // With two halves, one's small kernels run beside the other's large ones.
    if (b.on_gpu()) return {{uncut, cut(b.cols, 2, gpu_width(target, b))}};
    if (cores_share_columns(target, b))
        return {{uncut, cut(b.cols, target.own.cores, tuning::least_solve_width)}};
    const Index rows = cut(b.rows, tuning::tiles_per_core * target.own.cores,
                           tuning::solve_steps_in_tile * tuning::solve_step);
    return {{round_up(rows, tuning::solve_step), uncut}};
}

}  // namespace

// BLAS packs the inputs of each tile anew, which favours few square tiles. The others wait for a
// core that is late, by about the model's error, which favours small ones.
Shape best_product_tile(Shape c, Index depth, const ProductCost& cost_of_task, DeviceModel& core,
                        Index cores) {
    const auto side = [](Index extent, Index parts) {
        return cut(extent, parts, tuning::least_product_side);
    };
    const CodeletModel& model =
        core.codelet(codelets::Gemm<double>::name, cost_of_task({}, {}, {}));
    const double lateness = cores > 1 ? model.fit().error : 0;
    Shape best{side(c.rows, 1), side(c.cols, 1)};
    double least = std::numeric_limits<double>::infinity();
    for (const Index tiles : {cores, 2 * cores}) {
        for (Index down = 1; down <= tiles; ++down) {
            if (tiles % down != 0) continue;
            const Shape tile{side(c.rows, down), side(c.cols, tiles / down)};
            const Shape filled{std::min(tile.rows, c.rows), std::min(tile.cols, c.cols)};
            const Cost cost = cost_of_task({filled.rows, depth}, {depth, filled.cols}, filled);
            const Index tasks = ceil_div(c.rows, tile.rows) * ceil_div(c.cols, tile.cols);
            const double seconds =
                (double(ceil_div(tasks, cores)) + lateness) * model.seconds(core.rates(), cost);
            if (seconds >= least) continue;
            least = seconds;
            best = tile;
        }
    }
    return best;
}

Plan plan_gemm(const Target& target, const MatrixInfo& a, const MatrixInfo& b, const MatrixInfo& c,
               const ProductCost& cost_of_task) {
    const auto in_tiles = [](Shape of_a, Shape of_b, Shape of_c) {
        return Plan{{Tiling{of_a}, Tiling{of_b}, Tiling{of_c}}};
    };
    const bool one_slice = c.entry_bytes == sizeof(Half);  // so that sums need no workspace
    if (tiles_are_given(target, c)) {
        return {.tilings = {tiling_for_sweep(target, a), tiling_for_sweep(target, b),
                            tiling_for_sweep(target, c)},
                .copies = one_slice ? 2 * c.bytes_of(c.local) : 0};
    }
    if (a.on_gpu() && b.on_gpu() && c.on_gpu()) {
        if (one_slice || !others_help(target, a, 2 * c.shape().entries() * double(a.cols)))
            return in_tiles({uncut, uncut}, {uncut, uncut}, {uncut, uncut});
        // Each GPU takes some of C's columns, and starts as soon as it has A's first.
        const Tiling columns{.tile = {uncut, cut(c.cols, target.own.gpus, tuning::least_gpu_width)},
                             .lent = true};
        return {{Tiling{{uncut, gpu_width(target, a)}}, columns, columns}};
    }
    if (target.own.gpus > 0) {
        const Index depth = (target.emulates ? 2 : 1) * gpu_width(target, a);
        const Shape of_a = strip_for_gpu(target, a, one_slice ? a.cols + 1 : depth);
        const Shape of_b = strip_for_gpu(target, b, gpu_width(target, b));
        const Shape of_c = strip_for_gpu(target, c, gpu_width(target, c));
        Shape tile{std::min(of_a.rows, of_c.rows), std::min(of_b.cols, of_c.cols)};
        const bool fits = target.operand_bytes < double(target.engine.least_gpu_memory()) / 2;
        if (!fits || b.on_gpu() || target.emulates)
            return in_tiles({tile.rows, of_a.cols}, {of_b.rows, tile.cols}, tile);
        // The work starts once a tile of each input has come, and one of C's leaves after its end.
        tile.cols = std::min(tile.cols, cut(c.cols, tuning::product_strips, tile.cols / 2));
        return in_tiles({tile.rows, of_a.cols}, {std::min(of_b.rows, of_a.cols), tile.cols}, tile);
    }
    const Shape tile = best_product_tile(c.shape(), a.cols, cost_of_task,
                                         target.engine.core_model(), target.own.cores);
    return in_tiles({tile.rows, uncut}, {uncut, tile.cols}, tile);
}

bool is_one_call_quicker(const Graph& graph, const Cost& of_call, Cost of_products, Index tasks) {
    if (graph.ranks().size() > 1 || graph.emulation()) return false;
    const DeviceRates& rates = graph.engine().gpu_model().rates();
    of_products.steps = tuning::steps_in_a_launch * double(tasks);
    return roofline_seconds(rates, of_call) < roofline_seconds(rates, of_products);
}

Tiling tiling_to_solve_for(const Target& target, const MatrixInfo& b, Side side) {
    const bool right = side == Side::right;
    return tiling_of_right_sides(target, b.transposed_if(right)).transposed_if(right);
}

Tiling tiling_to_solve_with(const Target& target, const MatrixInfo& a, const MatrixInfo& b,
                            Side side) {
    const bool right = side == Side::right;
    if (tiles_are_given(target, a) || target.own.gpus > 0)
        return tiling_for_sweep(target, a.transposed_if(right)).transposed_if(right);
    const bool wide = cores_share_columns(target, b.transposed_if(right));
    return {.tile = {uncut, wide ? tuning::widest_core_tile : tuning::solve_step},
            .of_transpose = right};
}

Tiling tiling_of_factor(const Target& target, const MatrixInfo& a) {
    if (a.block || a.on_gpu()) return tiling_for_sweep(target, a);
    Tiling tiling = tiling_in_squares(target, a);
    if (target.own.gpus == 0) tiling.tile.cols = uncut;
    return tiling;
}

}  // namespace inlay
