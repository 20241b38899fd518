#include "interfaces/call/tiling.hpp"

#include <algorithm>

#include "algorithms/common/out_of_core.hpp"
#include "algorithms/common/triangles.hpp"
#include "algorithms/lu/lu_tuning.hpp"

namespace inlay::detail {
namespace {

constexpr Index whole = Axis::all_blocks;

const Engine& engine_of(const Call& call) {
    return call.session().engine;
}

/// Ranks must find the same for a distributed matrix.
double width_factor(const Call& call, const Argument& a) {
    if (a.distributed()) return call.session().width_factor;
    return engine_of(call).gpu_width_factor(std::max(a.real_bytes(), sizeof(float)));
}

Index gpu_width(const Call& call, const Argument& a) {
    constexpr double on_h100 = 2048;  // where cuBLAS's DGEMM reaches its rate
    return Index(on_h100 * std::min(1.0, width_factor(call, a)));
}

Index cut(Index extent, Index parts, Index least) {
    return round_up(std::max(least, ceil_div(extent, std::max<Index>(1, parts))), 8);
}

/// As tall as the GPU's memory allows a dozen of.
Shape strip_for_gpu(const Call& call, const Argument& a, Index width) {
    const auto entries = Index(engine_of(call).least_gpu_memory() / 12 / a.view.entry_bytes);
    if (a.view.rows * std::min(width, a.view.cols) <= entries) return {whole, width};
    width = std::clamp<Index>(entries / a.view.rows / 64 * 64, std::min<Index>(width, 256), width);
    return {std::max(width, entries / width), width};
}

/// Whether the other GPUs should share this work on matrices that lie on one. They need room for
/// a copy of the operands, and must save twice the time that it takes to move them there and back.
bool others_help(const Call& call, const Argument& a, double flops) {
    const Engine& engine = engine_of(call);
    if (!a.on_gpu() || a.distributed() || engine.gpu_count() < 2) return false;
    const bool complex = a.view.entry_bytes > a.real_bytes();
    const Cost cost{.flops = flops * (complex ? 4 : 1), .real_bytes = int(a.real_bytes())};
    const double alone = cost.flops / engine.gpu_model(a.home.gpu).rates().gemm(cost);
    constexpr double least_seconds = 0.02;  // in less, the chain of tasks sets the time
    if (alone < least_seconds) return false;
    const double saved = alone * (1 - 1.0 / engine.gpu_count());
    const double bytes = call.local_bytes();
    const MemoryNodes& nodes = engine.memory();
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) {
        if (gpu == a.home.gpu) continue;
        const double link = nodes.link_rate(nodes.node_of(a.home.gpu), nodes.node_of(gpu));
        if (saved < 2 * 2 * bytes / link || 2 * bytes > double(call.room_on(gpu))) return false;
    }
    return true;
}

/// The flops are Cholesky's, which has the fewest.
bool others_help_to_factor(const Call& call, const Argument& a) {
    return others_help(call, a,
                       a.shape().entries() * double(std::min(a.view.rows, a.view.cols)) / 3);
}

/// It follows the storage, not the view, so that a matrix and its transpose share their tiles.
Tiling distributed_tiling(const Call& call, const Argument& a) {
    const BlockCyclic& spread = a.view.spread.value();
    const bool by_rows = a.view.layout == Layout::row_major;
    const Index lines = by_rows ? a.view.rows / spread.grid_rows : a.view.cols / spread.grid_cols;
    const Session& session = call.session();
    const Index width = session.tile_width.value_or(
        session.most_gpus > 0
            ? gpu_width(call, a)
            : std::min<Index>(1024, cut(lines, 2 * Index{session.most_cores}, 128)));
    return {by_rows ? Shape{width, whole} : Shape{whole, width}};
}

/// What does not depend on the routine: a distribution, or a width that the user chose.
std::optional<Tiling> given_tiling(const Call& call, const Argument& a) {
    if (a.distributed()) return distributed_tiling(call, a);
    if (const auto width = call.session().tile_width) return Tiling{{whole, *width}};
    return {};
}

Index preferred_panel_width(const Call& call, const Argument& a, Precision updates) {
    const Session& session = call.session();
    if (session.tile_width) return std::min(*session.tile_width, widest_panel);
    const Index order = std::min(a.view.rows, a.view.cols);
    // Ranks must find the same for a distributed matrix, and need not all emulate.
    const bool emulates =
        call.emulates() && !a.distributed() && Emulation::is_possible(session.engine);
    const auto rule = updates == Precision::fp32 && !emulates ? best_panel_width : best_mixed_width;
    if (a.view.spread) {
        const int across = a.view.spread->grid_cols;
        return rule(order, {across * session.most_cores, across * session.most_gpus,
                            width_factor(call, a)});
    }
    const Engine& engine = session.engine;
    const int gpus = a.on_gpu() && !others_help_to_factor(call, a) ? 1 : engine.gpu_count();
    const Index best = rule(order, {engine.cpu_count(), gpus, width_factor(call, a)});
    if (engine.gpu_count() == 0 || a.on_gpu()) return best;
    return width_beyond_gpu(best, double(a.view.rows) * double(a.view.entry_bytes),
                            double(engine.least_gpu_memory()));
}

double workspace_for_panels(const Call& call, const Argument& a) {
    constexpr double most_for_one_panel = 4;  // in copies of the matrix
    const Index width = a.view.spread ? a.view.spread->col_block : panel_width(call, a);
    return std::min(
        panel_workspace(a.local, std::min({width, a.view.rows, a.view.cols}), a.view.entry_bytes),
        most_for_one_panel * a.local_bytes());
}

}  // namespace

Tiling tiling_for_sweep(const Call& call, const Argument& a) {
    if (const auto given = given_tiling(call, a)) return *given;
    if (a.on_gpu()) return {{whole, whole}};
    if (engine_of(call).gpu_count() > 0) return {strip_for_gpu(call, a, gpu_width(call, a))};
    constexpr Index least_entries = 1 << 16;
    return {{whole, cut(a.view.cols, 4 * Index{engine_of(call).cpu_count()},
                        least_entries / std::max<Index>(1, a.view.rows) + 1)}};
}

Tiling tiling_in_squares(const Call& call, const Argument& a) {
    if (a.distributed()) return distributed_tiling(call, a);
    if (const auto side = call.session().tile_width) return {{*side, *side}};
    if (a.on_gpu()) return {{whole, whole}};
    const Engine& engine = engine_of(call);
    if (engine.gpu_count() == 0) {
        const Index side =
            std::min<Index>(1024, cut(a.view.rows, 2 * Index{engine.cpu_count()}, 192));
        return {{side, side}};
    }
    const double fitting = std::sqrt(engine.least_gpu_memory() / 32 / a.view.entry_bytes);
    const Index side = std::min<Index>(4096, round_up(Index(fitting), 64));
    return {{side, side}};
}

double square_workspace(const Argument& a) {
    const Index side = std::min(a.view.rows, widest_square);
    return double(Buffer::bytes_for({side, side}, a.view.entry_bytes));
}

ProductTilings tilings_for_product(const Call& call, const Argument& a, const Argument& b,
                                   const Argument& c, const ProductCost& cost_of_task) {
    if (given_tiling(call, c))
        return {tiling_for_sweep(call, a), tiling_for_sweep(call, b), tiling_for_sweep(call, c)};
    const bool one_slice = c.view.entry_bytes == sizeof(Half);  // so that sums need no workspace
    if (a.on_gpu() && b.on_gpu() && c.on_gpu()) {
        if (one_slice || !others_help(call, a, 2 * c.shape().entries() * double(a.view.cols)))
            return {{{whole, whole}}, {{whole, whole}}, {{whole, whole}}};
        // Each GPU takes some of C's columns, and starts as soon as it has A's first.
        const Tiling columns{.tile = {whole, cut(c.view.cols, engine_of(call).gpu_count(), 256)},
                             .lent = true};
        return {{{whole, gpu_width(call, a)}}, columns, columns};
    }
    if (engine_of(call).gpu_count() > 0) {
        const Index depth = (call.emulates() ? 2 : 1) * gpu_width(call, a);
        const Shape of_a = strip_for_gpu(call, a, one_slice ? a.view.cols + 1 : depth);
        const Shape of_b = strip_for_gpu(call, b, gpu_width(call, b));
        const Shape of_c = strip_for_gpu(call, c, gpu_width(call, c));
        Shape tile{std::min(of_a.rows, of_c.rows), std::min(of_b.cols, of_c.cols)};
        const bool fits = call.local_bytes() < double(engine_of(call).least_gpu_memory()) / 2;
        if (!fits || b.on_gpu() || call.emulates())
            return {{{tile.rows, of_a.cols}}, {{of_b.rows, tile.cols}}, {tile}};
        // The work starts once a tile of each input has come, and one of C's leaves after its end.
        tile.cols = std::min(tile.cols, cut(c.view.cols, 8, tile.cols / 2));
        return {{{tile.rows, of_a.cols}}, {{std::min(of_b.rows, of_a.cols), tile.cols}}, {tile}};
    }
    const Engine& engine = engine_of(call);
    const Shape tile = best_product_tile(c.shape(), a.view.cols, cost_of_task, engine.core_model(),
                                         engine.cpu_count());
    return {{{tile.rows, whole}}, {{whole, tile.cols}}, {tile}};
}

SolveTilings tilings_for_solve(const Call& call, const Argument& a, const Argument& b) {
    if (given_tiling(call, b)) return {tiling_for_sweep(call, a), tiling_for_sweep(call, b)};
    if (engine_of(call).gpu_count() > 0) {
        // With two halves, one's small kernels run beside the other's large ones.
        const Shape halves{whole, cut(b.view.cols, 2, gpu_width(call, b))};
        return {{a.on_gpu() ? Shape{whole, whole} : strip_for_gpu(call, a, gpu_width(call, a))},
                {b.on_gpu() ? halves : strip_for_gpu(call, b, gpu_width(call, b))}};
    }
    const Index cores = engine_of(call).cpu_count();
    constexpr Index narrowest = 48;
    if (b.view.cols >= cores * narrowest)
        return {{{whole, 1024}}, {{whole, cut(b.view.cols, cores, narrowest)}}};
    constexpr Index step = 256;
    return {{{whole, step}}, {{round_up(cut(b.view.rows, 2 * cores, 4 * step), step), whole}}};
}

Index panel_width(const Call& call, const Argument& a, Precision updates) {
    return with_few_tiles(a, {{whole, preferred_panel_width(call, a, updates)}}).tile.cols;
}

bool lu_works_in_place(const Argument& a) {
    const auto& spread = a.view.spread;
    return !spread ||
           (spread->row_block % spread->col_block == 0 && spread->col_block <= widest_panel);
}

Tiling tiling_for_lu(const Call& call, const Argument& a) {
    if (!lu_works_in_place(a)) return tiling_for_sweep(call, a);
    return {.tile = {whole, a.view.spread ? a.view.spread->col_block : panel_width(call, a)},
            .insist = true,
            .rows_contiguous = !a.distributed(),
            .lent = others_help_to_factor(call, a)};
}

double lu_workspace(const Call& call, const Argument& a, Index width) {
    const Index order = std::min(a.view.rows, a.view.cols);
    const Index panel = std::min(width, order);
    const BlockCyclic spread = a.view.spread.value_or(BlockCyclic{});
    const GridSize grid{spread.grid_rows, spread.grid_cols};
    const Network& network = engine_of(call).network();
    const Index gathered = tallest_gathered_panel(call.panel_method(), network, a.shape(), width,
                                                  grid, a.view.entry_bytes);
    double entries = lu_workspace_entries(panel, a.local, grid, gathered,
                                          network.piece_bytes() / double(a.view.entry_bytes));
    // A narrow matrix has too few panels to fill the workspace.
    constexpr double padding = 1.1;
    if (!a.distributed())
        entries = std::min(entries, padding * Shape{a.view.rows + panel + 8, order}.entries());
    return entries * double(a.view.entry_bytes);
}

double lu_copy(const Argument& a, Index width) {
    const BlockCyclic spread = a.view.spread.value_or(BlockCyclic{});
    const auto most = [&](Index extent, int processes) {
        return std::min(extent, round_up(ceil_div(extent, processes), width));
    };
    return Shape{most(a.view.rows, spread.grid_rows), most(a.view.cols, spread.grid_cols)}
               .entries() *
           double(a.view.entry_bytes);
}

std::optional<Index> cholesky_panel(const Argument& a) {
    return a.view.spread ? std::optional(a.view.spread->col_block) : std::nullopt;
}

// In tiles of a few squares, cores have more to do at once, and little of the other triangle
// crosses a bus.
Tiling tiling_for_cholesky(const Call& call, const Argument& a, std::optional<Index> panel) {
    constexpr Index squares = 4;
    if (panel) {
        constexpr Index least_rows = 1536;
        const Index rows =
            round_up(std::max(least_rows, squares * *panel), a.view.spread.value().row_block);
        return {.tile = {call.session().most_gpus > 0 ? whole : rows, *panel}, .insist = true};
    }
    const Engine& engine = engine_of(call);
    Index width = panel_width(call, a);
    if (engine.gpu_count() == 0 && !call.session().tile_width) {
        const double along_side = 10 * std::sqrt(engine.cpu_count());
        width = std::min<Index>(512, cut(a.view.rows, Index(along_side), 96));
    }
    return {.tile = {a.on_gpu() ? whole : squares * width, width},
            .insist = true,
            .lent = others_help_to_factor(call, a)};
}

Tiling tiling_for_qr(const Call& call, const Argument& a) {
    if (a.view.spread) return {.tile = {whole, a.view.spread->col_block}, .insist = true};
    const Engine& engine = engine_of(call);
    Shape tile{whole, panel_width(call, a)};
    if (engine.gpu_count() > 0) {
        if (!a.on_gpu()) tile.rows = strip_for_gpu(call, a, tile.cols).rows;
    } else if (constexpr Index tall = 8; a.view.rows >= tall * a.view.cols) {
        // There are too few columns to share among the cores, so they share the rows.
        constexpr Index widest = 128;
        tile.cols = call.session().tile_width.value_or(
            std::min(widest, best_panel_width(a.view.cols, {1, 0})));
        tile.rows = cut(a.view.rows, engine.cpu_count(), tall * tile.cols);
    }
    return {.tile = tile, .insist = true, .lent = others_help_to_factor(call, a)};
}

Tiling tiling_beside(const Call& call, const Argument& c, const Tiling& of_reflectors) {
    Tiling tiling = tiling_for_sweep(call, c);
    if (c.distributed()) return tiling;
    // On a GPU, one strip's small kernels run beside another's large ones.
    if (c.on_gpu())
        tiling.tile.cols = std::min(tiling.tile.cols, cut(c.view.cols, 2, gpu_width(call, c)));
    tiling.tile.rows = of_reflectors.tile.rows;
    return tiling;
}

Index inversion_width(const Call& call, const Argument& a) {
    const bool one_gpu_stream = a.on_gpu() && !a.distributed() && !call.session().tile_width;
    return one_gpu_stream ? std::min(gpu_width(call, a), cut(a.view.cols, 8, 256))
                          : panel_width(call, a);
}

// On one rank, a panel is read where it lies, and only squares on the diagonal are copied.
double cholesky_workspace(const Call& call, const Argument& a) {
    if (const auto panel = cholesky_panel(a)) {
        const BlockCyclic& spread = a.view.spread.value();
        const Shape gathered_squares{spread.row_block == *panel ? 0 : a.view.rows,
                                     std::min(*panel, a.view.rows)};
        return workspace_for_panels(call, a) +
               gathered_squares.entries() * double(a.view.entry_bytes);
    }
    constexpr double squares = 4;
    const Index width = std::min(a.view.rows, tiling_for_cholesky(call, a, {}).tile.cols);
    return squares * Shape{width, width}.entries() * double(a.view.entry_bytes);
}

void prepare_for_qr(Call& call, const Argument& a) {
    if (a.on_gpu()) call.keep_to_gpus();
    call.needs_workspace(workspace_for_panels(call, a));
}

}  // namespace inlay::detail
