#include "algorithms/ldl/ldl_plan.hpp"

#include "algorithms/blas/blas_plan.hpp"
#include "codelets/ldl/factor_ldl.hpp"
#include "runtime/machine/host_memory.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay {
namespace {

static_assert(tuning::wide_ldl_panel <= codelets::FactorLdl<float>::widest);

/// Each column that is tried reads the panel so far, so a core's rows of it should stay in cache.
Index ldl_width(const Target& target, const MatrixInfo& a, bool on_gpu) {
    using namespace tuning;
    const double cached = core_cache_bytes * target.own.cores / a.bytes_of({a.rows + 1, 1});
    const Index fitting = std::min(Index(cached), a.rows / ldl_panels_on_cores) / 8 * 8;
    const Index for_cores = std::clamp(fitting, least_ldl_panel, ldl_panel);
    const Index for_gpu = a.rows < least_order_for_wide_ldl ? ldl_panel : wide_ldl_panel;
    return std::min(on_gpu ? for_gpu : for_cores, target.tile_width.value_or(uncut));
}

double ldl_panel_bytes(const MatrixInfo& a, Index width) {
    const codelets::FactorLdl<float> panel{Triangle::lower, false, int(std::min(width, a.rows))};
    return double(Buffer::bytes_for({a.rows, panel.work_columns()}, a.entry_bytes) +
                  Buffer::bytes_for({a.rows, codelets::LdlTable::columns}, sizeof(int)));
}

bool ldl_fits_a_gpu(const Target& target, const MatrixInfo& a) {
    if (target.own.gpus == 0) return false;
    if (a.on_gpu() && !a.block) return true;
    const std::size_t memory = target.engine.least_gpu_memory();
    return a.bytes_of(a.shape()) + ldl_panel_bytes(a, ldl_width(target, a, true)) <=
           double(memory - DeviceCache::left_for_temporaries(memory));
}

/// All but the workspace. The routines share A's tile, so it crosses the bus only once.
Plan plan_in_one_tile(const Target& target, Triangle triangle, const MatrixInfo& a) {
    const bool on_gpu = ldl_fits_a_gpu(target, a);
    if (!on_gpu && target.own.cores == 0) {
        fail(Fault::out_of_memory,
             "{}, and its {} must fit one GPU with room to spare, as there are no CPU workers", a,
             format_bytes(a.bytes_of(a.shape())));
    }
    const Tiling whole{.tile = {uncut, uncut}, .insist = true};
    return {.tilings = {whole.transposed_if(triangle == Triangle::upper)},
            .width = ldl_width(target, a, on_gpu),
            .copies = a.block ? double(Buffer::bytes_for(a.shape(), a.entry_bytes)) : 0,
            .keeps_to_gpus = on_gpu,
            .keeps_to_cores = !on_gpu};
}

}  // namespace

Plan plan_ldl(const Target& target, Triangle triangle, const MatrixInfo& a) {
    Plan plan = plan_in_one_tile(target, triangle, a);
    plan.tilings.front() = plan.tilings.front().writing(triangle);
    plan.workspace = ldl_panel_bytes(a, plan.width.value());
    plan.needs_workers = a.rows > tuning::largest_inline_ldl;
    return plan;
}

Plan plan_ldl_solves(const Target& target, Triangle triangle, const MatrixInfo& a, Index columns) {
    Plan plan = plan_in_one_tile(target, triangle, a);
    const Index width =
        std::min(a.rows, ldl_solve_width(plan.width.value(), target.own.gpus > 0) + 1);
    plan.workspace = double(Buffer::bytes_for({2 * width, a.cols + columns}, a.entry_bytes));
    return plan;
}

Plan plan_ldl_system(const Target& target, Triangle triangle, const MatrixInfo& a,
                     const MatrixInfo& b) {
    Plan plan = plan_ldl_solves(target, triangle, a, b.cols);
    Target workers = target;
    if (plan.keeps_to_cores) workers.own.gpus = 0;
    Tiling columns = tiling_to_solve_for(workers, b);
    // A swap may join any two rows.
    if (!b.block) columns = {.tile = {uncut, columns.tile.cols}, .insist = true};
    return std::move(plan).with(columns);
}

}  // namespace inlay
