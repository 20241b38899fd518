#include "algorithms/lu_tuning.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace inlay {
namespace {

Index nearest_multiple(double value, Index unit, Index most) {
    return std::clamp<Index>(std::llround(value / double(unit)) * unit, unit, most);
}

}  // namespace

// GEMM loses a / width, and the panels cost b width / order, so the best width goes as the root
// of the order. The factors are from sweeps on an H100 and on two x86 hosts.
Index best_panel_width(Index order, RowOfWorkers workers) {
    if (workers.gpus > 0) {
        return nearest_multiple(6 * std::sqrt(double(order) / workers.gpus), 256, 2048);
    }
    constexpr double columns_per_core = 5;  // fewer, and the chain of panels sets the time
    const double for_all_cores = double(order) / (columns_per_core * std::max(workers.cores, 1));
    return nearest_multiple(std::min(4 * std::sqrt(double(order)), for_all_cores), 48, 384);
}

Index panel_width_for(Index block, Index order, RowOfWorkers workers) {
    constexpr Index few_panels = 48;  // a small matrix is quick at any width
    if (std::min(block, order) > widest_panel) return widest_panel;
    if (order / block <= few_panels || getenv("X_NOGROUP")) return block;
    // A GPU loses far more to a narrow GEMM than a core does.
    const Index best = best_panel_width(order, workers);
    const bool narrow_enough_to_group = block * (workers.gpus > 0 ? 2 : 3) <= best;
    return narrow_enough_to_group ? best / block * block : block;
}

double lu_window_entries(Index rows, Index width, Shape local, bool exchanges_rows) {
    // Three steps let a panel be factored while the two before it are still being applied.
    static const double steps = getenv("X_WINDOW") ? atof(getenv("X_WINDOW")) : 3;
    double lines = steps * double(local.rows + width);
    // A step's rows of U and its exchanged rows; one whole panel, and its parts in transit.
    if (exchanges_rows) lines += 3 * double(local.cols) + 2 * double(rows);
    // Deeper look-ahead keeps many cores busy near the end, and is cheap up to this share.
    constexpr double share_of_matrix = 0.06;
    constexpr double least_entries = 1 << 17;
    return std::max(lines * double(width), share_of_matrix * local.entries()) + least_entries;
}

}  // namespace inlay
