#include "algorithms/lu/lu_plan.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/starpu/engine.hpp"

namespace inlay {
namespace {

Index nearest_width(const tuning::PanelRule& rule, double value) {
    return std::clamp<Index>(std::llround(value / double(rule.unit)) * rule.unit, rule.unit,
                             rule.most);
}

Index preferred_panel_width(const Target& target, const MatrixInfo& a, Updates updates) {
    if (target.tile_width) return std::min(*target.tile_width, widest_panel);
    // Ranks must find the same for a distributed matrix, and need not all emulate.
    const bool emulates = target.emulates && !a.block && target.own.gpus > 0;
    const auto rule = updates == Updates::exact && !emulates ? best_panel_width : best_mixed_width;
    if (a.block) {
        return rule(a.steps(), {a.grid.cols * target.most.cores, a.grid.cols * target.most.gpus,
                                width_factor(target, a)});
    }
    const int gpus = a.on_gpu() && !others_help_to_factor(target, a) ? 1 : target.own.gpus;
    const Index best = rule(a.steps(), {target.own.cores, gpus, width_factor(target, a)});
    if (gpus == 0 || a.on_gpu()) return best;
    return width_beyond_gpu(best, a.bytes_of({a.rows, 1}),
                            double(target.engine.least_gpu_memory()));
}

}  // namespace

// GEMM loses a / width, and the panels cost b width / order, so the best width goes as the root
// of the order.
Index best_panel_width(Index order, RowOfWorkers workers) {
    using namespace tuning;
    if (workers.gpus > 0) {
        const double columns = double(order) / workers.gpus;
        const double for_few_tasks = std::min(small_matrix_width, columns / small_matrix_panels);
        const double on_h100 = std::max(gpu_panel.factor * std::sqrt(columns), for_few_tasks);
        return nearest_width(gpu_panel, workers.width_factor * on_h100);
    }
    const double for_all_cores = double(order) / (panels_per_core * std::max(workers.cores, 1));
    return nearest_width(core_panel,
                         std::min(core_panel.factor * std::sqrt(double(order)), for_all_cores));
}

Index panel_width_for(Index block, Index order, RowOfWorkers workers) {
    if (std::min(block, order) > widest_panel) return widest_panel;
    if (order / block <= tuning::few_panels) return block;
    // A GPU loses far more to a narrow GEMM than a core does.
    const Index best = best_panel_width(order, workers);
    const bool narrow_enough_to_group = block * (workers.gpus > 0 ? 2 : 3) <= best;
    return narrow_enough_to_group ? best / block * block : block;
}

Index best_mixed_width(Index order, RowOfWorkers workers) {
    if (workers.gpus == 0) return best_panel_width(order, workers);
    return nearest_width(tuning::mixed_panel, workers.width_factor * tuning::mixed_panel.factor *
                                                  std::sqrt(double(order) / workers.gpus));
}

Index width_beyond_gpu(Index width, double column_bytes, double gpu_bytes) {
    const auto fitting =
        Index(gpu_bytes / tuning::least_columns_on_gpu / std::max(1.0, column_bytes));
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

// For each column and each of the P - 1 other process rows, it saves NB / P entries each way, and
// costs NB^2 flops.
bool all_rows_solve(const Network& network, int process_rows, Index width, bool for_next_panel) {
    constexpr double efficiency_of_solve = 0.6;
    const double saved = 2 * sizeof(double) / network.bandwidth / process_rows;
    return network.rounds_alike &&
           (for_next_panel || saved * efficiency_of_solve * network.flops > double(width));
}

// For each column, a rank exchanges 2 NB entries, and its product has 2 NB m / P flops.
bool exchanges_crowd_the_link(const Network& network, int process_rows, Index rows_left) {
    constexpr double crowded = 0.1;  // of the time
    const double on_link = sizeof(double) / network.bandwidth;
    return process_rows > 1 && on_link * network.flops > crowded * double(rows_left) / process_rows;
}

double lu_workspace_entries(Index width, Shape local, GridSize grid, Index tallest_gathered,
                            double piece_entries) {
    double lines = tuning::panels_held * double(local.rows + width);
    // A step's rows of U and its exchanged rows; one whole panel, and its parts in transit.
    if (grid.rows > 1) lines += 3 * double(local.cols) + 2 * double(tallest_gathered);
    const double pieces = grid.ranks() > 1 ? std::min(tuning::pieces_under_way * piece_entries,
                                                      Shape{local.rows, width}.entries())
                                           : 0;
    constexpr double least_entries = 1 << 17;
    return pieces + std::max(lines * double(width), tuning::lu_workspace_share * local.entries()) +
           least_entries;
}

Index panel_width(const Target& target, const MatrixInfo& a, Updates updates) {
    return with_few_tiles(a, {{uncut, preferred_panel_width(target, a, updates)}}).tile.cols;
}

double lu_workspace(const Target& target, const MatrixInfo& a, Index width) {
    const Index panel = std::min(width, a.steps());
    const Network& network = target.engine.network();
    const Index gathered = tallest_gathered_panel(target.panel_method, network, a.shape(), width,
                                                  a.grid, a.entry_bytes);
    const double bytes =
        double(a.entry_bytes) * lu_workspace_entries(panel, a.local, a.grid, gathered,
                                                     network.piece_bytes() / double(a.entry_bytes));
    // A narrow matrix has too few panels to fill the workspace.
    constexpr double padding = 1.1;
    return a.block ? bytes : std::min(bytes, padding * a.bytes_of({a.rows + panel + 8, a.steps()}));
}

double lu_copy(const MatrixInfo& a, Index width) {
    const auto most = [&](Index extent, int processes) {
        return std::min(extent, round_up(ceil_div(extent, processes), width));
    };
    return a.bytes_of({most(a.rows, a.grid.rows), most(a.cols, a.grid.cols)});
}

Plan plan_lu(const Target& target, const MatrixInfo& a) {
    const bool in_copy =
        a.block && (a.block->rows % a.block->cols != 0 || a.block->cols > widest_panel);
    Index width = a.block && !in_copy ? a.block->cols : panel_width(target, a);
    // A short call's one stream gains nothing from strips, if the swaps have room for all of U.
    if (!a.block && a.on_gpu() && std::max(a.rows, tuning::widest_inline) <= width &&
        a.bytes_of({round_up(a.rows, 16), round_up(a.cols, 16)}) <= double(gpu::usual_scratch))
        width = std::max(width, a.cols);
    const Tiling panels{.tile = {uncut, width},
                        .insist = true,
                        .rows_contiguous = !a.block,
                        .lent = others_help_to_factor(target, a)};
    // Its pivots and the inverse of its triangle are then all the temporaries. A host matrix may
    // come to be staged by rows.
    const bool in_place =
        !a.block && a.on_gpu() && is_factored_in_place(a.shape(), width, a.layout);
    const auto inverse = double(Buffer::bytes_for({a.steps(), a.steps() + 8}, a.entry_bytes));
    return {.tilings = {in_copy ? tiling_for_sweep(target, a) : panels},
            .width = in_copy ? PanelWidth(width) : std::nullopt,
            .workspace = in_place ? inverse : lu_workspace(target, a, width),
            .copies = in_copy ? lu_copy(a, width) : 0,
            .keeps_to_gpus = a.on_gpu()};
}

double HplMemory::on_each_gpu(Index order, Index width, std::size_t gpus) const {
    return need_on_each_gpu(matrix, workspace, Index(gpus),
                            Shape{order, width}.entries() * sizeof(double));
}

HplMemory plan_hpl(Index order, Index width, Shape local, GridSize grid, Index tallest_gathered,
                   const Network& network) {
    const double padding = double(Buffer::bytes_for({width, 1}, sizeof(double))) / double(width);
    const double limit = lu_workspace_entries(width, local, grid, tallest_gathered,
                                              network.piece_bytes() / sizeof(double));
    // One panel beyond its limit allows for gaps in the pool. The vectors are x, b and norms.
    constexpr double vectors = 8;
    const double workspace = limit + Shape{local.rows, width}.entries() + vectors * double(order);
    return {local.entries() * padding, workspace * sizeof(double)};
}

}  // namespace inlay
