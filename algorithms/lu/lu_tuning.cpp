#include "algorithms/lu/lu_tuning.hpp"

#include <algorithm>
#include <cmath>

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
        const double columns = double(order) / workers.gpus;
        // A small matrix is done so soon that the cost of launching its tasks counts too.
        const double for_few_tasks = std::min(1024.0, columns / 8);
        return nearest_multiple(
            workers.width_factor * std::max(6 * std::sqrt(columns), for_few_tasks), 256, 2048);
    }
    constexpr double columns_per_core = 5;  // fewer, and the chain of panels sets the time
    const double for_all_cores = double(order) / (columns_per_core * std::max(workers.cores, 1));
    return nearest_multiple(std::min(4 * std::sqrt(double(order)), for_all_cores), 48, 384);
}

Index panel_width_for(Index block, Index order, RowOfWorkers workers) {
    constexpr Index few_panels = 48;  // a small matrix is quick at any width
    if (std::min(block, order) > widest_panel) return widest_panel;
    if (order / block <= few_panels) return block;
    // A GPU loses far more to a narrow GEMM than a core does.
    const Index best = best_panel_width(order, workers);
    const bool narrow_enough_to_group = block * (workers.gpus > 0 ? 2 : 3) <= best;
    return narrow_enough_to_group ? best / block * block : block;
}

Index best_mixed_width(Index order, RowOfWorkers workers) {
    if (workers.gpus == 0) return best_panel_width(order, workers);
    return nearest_multiple(workers.width_factor * 11.5 * std::sqrt(double(order) / workers.gpus),
                            256, 3072);
}

Index width_beyond_gpu(Index width, double column_bytes, double gpu_bytes) {
    const auto fitting = Index(gpu_bytes / least_columns_on_gpu / std::max(1.0, column_bytes));
    const Index unit = fitting >= 512 ? 128 : 32;
    return std::min(width, std::max(unit, fitting / unit * unit));
}

// Both ways cost in proportion to the width: a reduction for each column, or that column's trip to
// one rank and back.
Index tallest_gathered_panel(PanelMethod method, const Network& network, Shape matrix, Index width,
                             GridSize grid, std::size_t entry_bytes) {
    if (method == PanelMethod::gathered || grid.rows == 1) return matrix.rows;
    if (method == PanelMethod::spread) return 0;
    const double for_a_column = network.reduction_seconds(grid.rows);
    const double for_a_row = 2 * (1 - 1.0 / grid.rows) * double(entry_bytes) / network.bandwidth;
    const double rows_in_a_share =
        matrix.entries() / double(grid.ranks()) / double(std::clamp<Index>(matrix.cols, 1, width));
    return Index(std::min({for_a_column / for_a_row, rows_in_a_share, double(matrix.rows)}));
}

double lu_workspace_entries(Index width, Shape local, GridSize grid, Index tallest_gathered,
                            double piece_entries) {
    // Three steps let a panel be factored while the two before it are still being applied.
    constexpr double steps = 3;
    double lines = steps * double(local.rows + width);
    // A step's rows of U and its exchanged rows; one whole panel, and its parts in transit.
    if (grid.rows > 1) lines += 3 * double(local.cols) + 2 * double(tallest_gathered);
    // Deeper look-ahead keeps many cores busy near the end, and is cheap up to this share.
    constexpr double share_of_matrix = 0.06;
    constexpr double least_entries = 1 << 17;
    constexpr double pieces_under_way = 8;
    const double pieces = grid.ranks() > 1 ? std::min(pieces_under_way * piece_entries,
                                                      Shape{local.rows, width}.entries())
                                           : 0;
    return pieces + std::max(lines * double(width), share_of_matrix * local.entries()) +
           least_entries;
}

}  // namespace inlay
