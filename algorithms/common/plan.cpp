#include "algorithms/common/plan.hpp"

#include <algorithm>

#include "algorithms/common/triangles.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay {
namespace {

/// It follows the storage, not the view, so that a matrix and its transpose share their tiles.
Tiling distributed_tiling(const Target& target, const MatrixInfo& a) {
    const bool by_rows = a.layout == Layout::row_major;
    const Index lines = by_rows ? a.rows / a.grid.rows : a.cols / a.grid.cols;
    const Index on_cores = std::min(
        tuning::widest_core_tile,
        cut(lines, tuning::tiles_per_core * target.most.cores, tuning::least_distributed_width));
    const Index width =
        target.tile_width.value_or(target.most.gpus > 0 ? gpu_width(target, a) : on_cores);
    return {by_rows ? Shape{width, uncut} : Shape{uncut, width}};
}

std::size_t workspace_limit(const Engine& engine, double operand_bytes) {
    const double wanted =
        std::max(tuning::least_workspace, tuning::workspace_share * operand_bytes);
    return std::min(std::size_t(wanted),
                    DeviceCache::left_for_temporaries(engine.least_gpu_memory()));
}

}  // namespace

MatrixInfo MatrixInfo::transposed_if(bool wanted) const {
    if (!wanted) return *this;
    MatrixInfo other = *this;
    std::swap(other.rows, other.cols);
    std::swap(other.local.rows, other.local.cols);
    std::swap(other.grid.rows, other.grid.cols);
    if (block) other.block = {block->cols, block->rows};
    other.layout = layout == Layout::row_major ? Layout::column_major : Layout::row_major;
    return other;
}

Tiling Tiling::transposed_if(bool wanted) const {
    Tiling other = *this;
    other.of_transpose = wanted;
    return other;
}

Tiling Tiling::writing(Triangle triangle, Diagonal its) const {
    Tiling other = transposed_if(triangle == Triangle::upper);
    other.written = Triangle::lower;
    other.diagonal = its;
    return other;
}

Index cut(Index extent, Index parts, Index least) {
    return round_up(std::max(least, ceil_div(extent, std::max<Index>(1, parts))), 8);
}

double width_factor(const Target& target, const MatrixInfo& a) {
    if (a.block) return target.most.width_factor;
    return target.engine.gpu_width_factor(std::max(a.real_bytes, sizeof(float)));
}

Index gpu_width(const Target& target, const MatrixInfo& a) {
    return Index(tuning::gpu_width * std::min(1.0, width_factor(target, a)));
}

Shape strip_for_gpu(const Target& target, const MatrixInfo& a, Index width) {
    const auto entries =
        Index(target.engine.least_gpu_memory() / tuning::strips_on_gpu / a.entry_bytes);
    if (a.rows * std::min(width, a.cols) <= entries) return {uncut, width};
    width = std::clamp(entries / a.rows / 64 * 64, std::min(width, tuning::least_gpu_width), width);
    return {std::max(width, entries / width), width};
}

// They need room for a copy of the operands, and must save more time than it takes to move them.
bool others_help(const Target& target, const MatrixInfo& a, double flops) {
    const Engine& engine = target.engine;
    if (!a.on_gpu() || a.block || target.own.gpus < 2) return false;
    const Cost cost{.flops = flops * a.flops_in_an_operation(), .real_bytes = int(a.real_bytes)};
    const double alone = cost.flops / engine.gpu_model(a.gpu).rates().gemm(cost);
    if (alone < tuning::least_shared_seconds) return false;
    const double saved = alone * (1 - 1.0 / target.own.gpus);
    const double bytes = target.operand_bytes;
    const MemoryNodes& nodes = engine.memory();
    for (int gpu = 0; gpu < target.own.gpus; ++gpu) {
        if (gpu == a.gpu) continue;
        const double link = nodes.link_rate(nodes.node_of(a.gpu), nodes.node_of(gpu));
        if (saved < tuning::gain_over_transfers * 2 * bytes / link ||
            2 * bytes > double(target.room_on(gpu)))
            return false;
    }
    return true;
}

// The flops are Cholesky's, which has the fewest.
bool others_help_to_factor(const Target& target, const MatrixInfo& a) {
    return others_help(target, a, a.shape().entries() * double(a.steps()) / 3);
}

Tiling tiling_for_sweep(const Target& target, const MatrixInfo& a) {
    if (a.block) return distributed_tiling(target, a);
    if (target.tile_width) return {{uncut, *target.tile_width}};
    if (a.on_gpu()) return {{uncut, uncut}};
    if (target.own.gpus > 0) return {strip_for_gpu(target, a, gpu_width(target, a))};
    return {{uncut, cut(a.cols, tuning::sweeps_per_core * target.own.cores,
                        tuning::least_sweep_entries / std::max<Index>(1, a.rows) + 1)}};
}

Tiling tiling_in_squares(const Target& target, const MatrixInfo& a) {
    const auto squares = [](Index side) { return Tiling{{side, side}}; };
    if (a.block) return distributed_tiling(target, a);
    if (target.tile_width) return squares(*target.tile_width);
    if (a.on_gpu()) return squares(uncut);
    if (target.own.gpus == 0) {
        const Index parts = tuning::tiles_per_core * target.own.cores;
        return squares(
            std::min(tuning::widest_core_tile, cut(a.rows, parts, tuning::least_core_square)));
    }
    const auto entries = target.engine.least_gpu_memory() / tuning::squares_on_gpu / a.entry_bytes;
    return squares(std::min(tuning::largest_gpu_square, round_up(Index(std::sqrt(entries)), 64)));
}

Tiling tiling_of_triangle(const Target& target, const MatrixInfo& a, Triangle triangle,
                          Diagonal diagonal) {
    return tiling_in_squares(target, a.transposed_if(triangle == Triangle::upper))
        .writing(triangle, diagonal);
}

// It reads only what all ranks know, and treats a matrix and its transpose alike.
Tiling with_few_tiles(const MatrixInfo& a, Tiling tiling) {
    if (tiling.exact) return tiling;
    const GridSize grid = a.on_one_rank ? GridSize{} : a.grid;
    const Shape local{ceil_div(a.rows, grid.rows), ceil_div(a.cols, grid.cols)};
    const double most =
        tuning::free_tiles + tuning::records_share * a.bytes_of(local) / Buffer::handle_bytes;
    for (Shape& tile = tiling.tile;;) {
        const auto along = [](Index extent, Index side) { return 1 + (extent - 1) / side; };
        const Shape count{along(local.rows, tile.rows), along(local.cols, tile.cols)};
        if (count.entries() <= most) return tiling;
        const bool by_rows =
            count.rows != count.cols ? count.rows > count.cols : a.layout == Layout::row_major;
        (by_rows ? tile.rows : tile.cols) *= 2;
    }
}

double square_workspace(const MatrixInfo& a) {
    const Index side =
        std::min(a.rows, a.on_gpu() && !a.block ? widest_mirrored_on_gpu : widest_square);
    return double(Buffer::bytes_for({side, side}, a.entry_bytes));
}

double panel_workspace(Shape local, Index width, std::size_t entry_bytes) {
    return tuning::least_panel_workspace +
           double(entry_bytes) * (tuning::workspace_share * local.entries() +
                                  tuning::panels_held * Shape{local.rows, width}.entries());
}

double panel_workspace(const MatrixInfo& a, Index width) {
    constexpr double most_for_one_panel = 4;  // in copies of the matrix
    return std::min(panel_workspace(a.local, std::min(width, a.steps()), a.entry_bytes),
                    most_for_one_panel * a.bytes_of(a.local));
}

void limit_temporaries(GraphSetup& setup, const Engine& engine, double own_bytes,
                       double mean_bytes) {
    setup.workspace_limit = workspace_limit(engine, own_bytes);
    setup.largest_copy = std::max(tuning::least_copy, tuning::copy_share * mean_bytes);
}

std::size_t staging_workspace(const Engine& engine) {
    constexpr std::size_t most = std::size_t{256} << 20;
    return std::min(most, engine.gpu_count() * engine.least_gpu_memory() / 32);
}

double need_on_each_gpu(double matrices, double workspace, Index gpus, double block_column) {
    return matrices / double(gpus) + (gpus > 1 ? block_column : 0) + workspace;
}

bool is_beyond_gpus(const Engine& engine, double host_bytes, double planned_workspace) {
    if (engine.gpu_count() == 0) return false;
    // What a plan has beyond the host's operands is for those on a GPU, and is reserved there.
    const double workspace = std::max(std::min(planned_workspace, host_bytes),
                                      double(workspace_limit(engine, host_bytes)));
    return need_on_each_gpu(host_bytes, workspace + double(staging_workspace(engine)),
                            engine.gpu_count()) > double(engine.least_gpu_memory());
}

}  // namespace inlay
