#include "algorithms/eigen/eigen_plan.hpp"

#include <algorithm>

#include "codelets/eigen/bulges.hpp"
#include "codelets/eigen/merge_table.hpp"
#include "codelets/eigen/vendor_heev.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay {
namespace {

using codelets::band_width;

Index ranks_for(const Target& target, const MatrixInfo& a) {
    return a.block ? target.engine.ranks().size() : 1;
}

const DeviceRates& rates_of_workers(const Target& target) {
    return (target.own.gpus > 0 ? target.engine.gpu_model() : target.engine.core_model()).rates();
}

/// Up to this order, one stream runs the stages' many short tasks sooner than the workers would.
bool is_short(const Target& target, const MatrixInfo& a) {
    return target.runs_inline && a.on_gpu() && a.cols <= tuning::widest_inline;
}

Index strip_width(const Target& target, const MatrixInfo& a) {
    if (target.tile_width) return round_up(*target.tile_width, band_width);
    const RowOfWorkers& each = a.block ? target.most : target.own;
    const Index workers = ranks_for(target, a) * Index{each.gpus > 0 ? each.gpus : each.cores};
    Index widest = each.gpus > 0 ? Index(tuning::gpu_width) : tuning::widest_core_strip;
    if (!a.block && each.gpus > 0)
        widest = strip_for_gpu(target, a, tuning::strips_in_a_slab * widest).cols /
                 tuning::strips_in_a_slab;
    const Index even = std::max(ceil_div(a.cols, tuning::strips_in_a_slab * workers),
                                each.gpus > 0 ? std::min(a.cols, tuning::least_gpu_slab) : 1);
    return round_up(std::min(widest, even), band_width);
}

double bytes_of_a_batch(Index order, std::size_t entry_bytes, Index ranks) {
    const codelets::Sweeps first{order, std::min(order - 1, sweeps_in_a_batch(order, ranks))};
    return double(first.bundles()) * codelets::Bundle::entries * double(entry_bytes);
}

}  // namespace

double VendorCall::seconds(const Engine& engine, const MatrixInfo& a) const {
    Cost cost = in_fp64;
    cost.flops *= a.flops_in_an_operation();
    // Measured: cuSOLVER's reduction takes nearly as long in FP32 as in FP64.
    cost.bytes *= double(a.entry_bytes) / double(on_gpu ? a.real_bytes : sizeof(double));
    cost.real_bytes = int(a.real_bytes);
    return roofline_seconds((on_gpu ? engine.gpu_model() : engine.core_model()).rates(), cost);
}

bool vendor_is_quicker(const Target& target, const MatrixInfo& a, const VendorCall& call,
                       double seconds_in_stages) {
    if (a.cols < 2) return true;
    if (a.cols > target.tile_width.value_or(call.largest)) return false;
    if (a.block) return a.cols <= tuning::largest_gathered_heev;  // the ranks' models may differ
    return call.seconds(target.engine, a) < seconds_in_stages;
}

double bytes_of_slabs(const Target& target, const MatrixInfo& a, Index cols, Index width) {
    const Index own = std::min(cols, ceil_div(ceil_div(cols, width), ranks_for(target, a)) * width);
    return double(Buffer::bytes_for({a.rows, own}, a.entry_bytes));
}

double seconds_of_stages(const Target& target, const MatrixInfo& a, Index vectors) {
    const bool on_gpu = target.own.gpus > 0;
    const double operations =
        a.shape().entries() * (1.5 * double(a.cols) + 6 * double(vectors) + 12 * band_width);
    const Cost stages{.flops = a.flops_in_an_operation() * operations /
                               (on_gpu ? target.own.gpus : target.own.cores),
                      .steps = tuning::eigen_steps_in_a_column * double(a.cols),
                      .efficiency = 0.6,
                      // A GPU applies bundles in FP64.
                      .real_bytes = on_gpu ? 8 : int(a.real_bytes)};
    const DeviceRates& rates = rates_of_workers(target);
    return roofline_seconds(rates, stages) +
           (is_short(target, a) ? 0 : tuning::eigen_hand_overs * rates.task_latency);
}

Plan plan_stages(const Target& target, const MatrixInfo& a, int sets_of_reflectors) {
    const Index n = a.cols;
    const Index ranks = ranks_for(target, a);
    const Index width = strip_width(target, a);
    // The batches shrink evenly, and the first rank has the largest of each round.
    const double batches = double(ceil_div(n, sweeps_in_a_batch(n, ranks)));
    const double of_a_set =
        bytes_of_a_batch(n, a.entry_bytes, ranks) * (1 + batches / 2 / double(ranks));
    return {.tilings = {},
            .width = width,
            .workspace = eigen_temporaries(a.rows, a.entry_bytes, target.own, ranks),
            .copies = bytes_of_slabs(target, a, n, width) + sets_of_reflectors * of_a_set,
            .keeps_to_gpus = target.own.gpus > 0,
            .needs_workers = !is_short(target, a)};
}

Plan plan_eigen(const Target& target, const MatrixInfo& a, Index vectors) {
    const bool on_gpu = target.own.gpus > 0;
    const codelets::VendorHeev<double> heev{vectors > 0};
    if (!vendor_is_quicker(target, a, {on_gpu, heev.cost(a.shape()), tuning::largest_vendor_heev},
                           seconds_of_stages(target, a, vectors)))
        return plan_stages(target, a, vectors > 0 ? 1 : 0);
    const Shape work = heev.workspace(a.rows, on_gpu);
    return {.tilings = {},
            .workspace = double(Buffer::bytes_for(work, a.entry_bytes)) + square_workspace(a),
            .copies = double(Buffer::bytes_for(a.shape(), a.entry_bytes)),
            .keeps_to_gpus = on_gpu};
}

Tiling tiling_of_vectors(const Target& target, const MatrixInfo& z, Index vectors, Plan& plan) {
    if (!plan.width || vectors == 0) return tiling_for_sweep(target, z);
    Index width = slab_width({z.rows, vectors}, *plan.width);
    if (z.block || z.layout == Layout::row_major) {
        plan.copies += bytes_of_slabs(target, z, vectors, width);
        return tiling_for_sweep(target, z);
    }
    if (target.own.gpus > 0) {
        // A GPU takes as long over a few vectors as over thousands.
        width =
            std::min(tuning::strips_in_a_slab * *plan.width, cut(vectors, target.own.gpus, width));
    }
    return {.tile = {uncut, width}, .insist = true, .lent = others_help_to_factor(target, z)};
}

// A worker that has a slab's worth of strips gets one slab, however few the vectors are.
Index slab_width(Shape vectors, Index width) {
    const Index slabs = ceil_div(vectors.rows, tuning::strips_in_a_slab * width);
    return cut(vectors.cols, slabs, tuning::least_solve_width);
}

Index largest_leaf(Index width) {
    return std::min(tuning::largest_leaf, width / 2);
}

Index sweeps_in_a_batch(Index order, Index ranks) {
    const Index even = ceil_div(order, std::max(ranks, tuning::batches_of_sweeps));
    return std::min(tuning::most_sweeps_in_a_batch, round_up(even, band_width));
}

Index vectors_at_a_time(bool on_gpu, Index order) {
    return on_gpu ? std::min(Index(tuning::gpu_width), cut(order, 4, tuning::least_gpu_slab))
                  : tuning::widest_core_strip;
}

double eigen_temporaries(Index order, std::size_t entry_bytes, RowOfWorkers workers, Index ranks) {
    const bool on_gpu = workers.gpus > 0;
    const auto lanes = double(on_gpu ? tuning::sums_on_a_gpu * workers.gpus : workers.cores);
    const double column = double(Buffer::bytes_for({order, 1}, entry_bytes));
    constexpr double beside_the_sums = 8;  // the panels, the update's factors, and messages
    const double of_band = 2 * (lanes + beside_the_sums) * band_width * column;
    const double in_hand =
        std::min(lanes * double(vectors_at_a_time(on_gpu, order)), double(order + band_width));
    const double levels = std::bit_width(std::size_t(order));
    const double of_tables =
        double(order) * sizeof(double) *
        (levels * double{codelets::MergeTable::columns} + 4 * tuning::largest_leaf);
    const double of_batches = ranks > 1 ? 3 * bytes_of_a_batch(order, entry_bytes, ranks) : 0;
    return std::max({of_band, 2 * in_hand * column, of_batches}) + of_tables;
}

}  // namespace inlay
