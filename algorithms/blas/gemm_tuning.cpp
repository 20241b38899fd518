#include "algorithms/blas/gemm_tuning.hpp"

#include <algorithm>
#include <limits>

#include "codelets/blas/gemm.hpp"

namespace inlay {

// BLAS packs the inputs of each tile anew, which favours few square tiles. The others wait for a
// core that is late, by about the model's error, which favours small ones.
Shape best_product_tile(Shape c, Index depth, const ProductCost& cost_of_task, DeviceModel& core,
                        Index cores) {
    const auto side = [](Index extent, Index parts) {
        constexpr Index shortest = 64;
        return round_up(std::max(shortest, ceil_div(extent, parts)), 8);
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

}  // namespace inlay
