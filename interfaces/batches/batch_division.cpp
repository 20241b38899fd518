// The shares are fixed before any task runs, as a core reaches an item where it lies, and a GPU
// needs it packed.

#include <algorithm>
#include <cfenv>

#include "interfaces/batches/batch_work.hpp"

namespace inlay::detail {
namespace {

Index items_within(double room, double for_each, Index most) {
    return Index(std::clamp(room / for_each, 1.0, double(std::max<Index>(1, most))));
}

}  // namespace

BatchDivision::BatchDivision(const Engine& engine, const BatchPlan& plan, const BatchWork& work,
                             int rounding)
    : task_name_(work.task_name), needs_(work.needs), count_(plan.count()) {
    const Argument& first = plan.operands().front().first;
    order_ = double(std::max<Index>(1, first.info().steps()));
    item_ = {.flops = work.flops, .bytes = 1, .real_bytes = int(first.real_bytes())};
    if (first.view.entry_bytes == sizeof(Half)) item_.real_bytes = sizeof(Half);
    double on_host = 0;
    double in_all = 1;
    bool has_tables = false;
    for (const BatchOperand& operand : plan.operands()) {
        const auto bytes = double(operand.item_bytes());
        const double moved = bytes * ((operand.unread ? 0 : 1) + (operand.is_written() ? 1 : 0));
        in_all += bytes;
        item_.bytes += moved;
        has_tables = has_tables || !operand.stride();
        if (operand.first.on_gpu()) {
            needs_singles = needs_singles || (home != no_gpu && home != operand.first.home.gpu);
            home = operand.first.home.gpu;
        } else if (operand.stride() != 0) {
            on_host += bytes;
            moved_bytes_ += moved;
        }
    }
    host_bytes = on_host * double(count_);
    const int cores = engine.cpu_count();
    const bool for_gpus = engine.gpu_count() > 0 && needs_.on_a_gpu > 0 && rounding == FE_TONEAREST;
    needs_singles =
        needs_singles || (home != no_gpu && rounding != FE_TONEAREST) || (!for_gpus && cores == 0);

    const Index sample = items_within(1 << 20, in_all, count_);
    core_seconds_ = engine.core_model().seconds(task_name_, cost(sample, no_gpu)) / double(sample);
    const double room = std::min(tuning::batch_workspace, double(engine.least_gpu_memory()) / 4);
    const double packed = for_gpus ? on_host : home != no_gpu ? in_all : 0;
    const double temporaries = packed + double(for_gpus ? needs_.gpu_workspace : 0);
    // Several tasks that move their items must be under way at once.
    const Index fitting = temporaries == 0
                              ? count_
                              : items_within(packed > 0 ? room / 16 : room, temporaries, count_);
    // Each task that runs holds its items' addresses.
    of_gpus.in_a_task = std::min(fitting, has_tables ? 1 << 18 : count_);
    of_cores.in_a_task =
        std::clamp(ceil_div(count_, 4 * std::max(1, cores)),
                   items_within(tuning::shortest_batch_task, core_seconds_, count_),
                   items_within(tuning::longest_batch_task, core_seconds_, count_));
    of_cores.in_a_task =
        std::min({of_cores.in_a_task, has_tables ? 1 << 12 : count_, for_gpus ? count_ : fitting});

    of_gpus.items = {0, for_gpus && (home != no_gpu || cores == 0) ? count_ : 0};
    if (for_gpus && of_gpus.items.empty() && count_ > 0) share_host_items(engine);
    of_cores.items = {of_gpus.items.end, count_};
    if (!of_gpus.items.empty() || home != no_gpu)
        workspace = std::min(room, temporaries * double(count_));

    const bool idles_cores = count_ < cores && core_seconds_ > tuning::longest_batch_task;
    const bool too_large = in_all > tuning::largest_batch_item || temporaries > room / 2;
    prefers_singles =
        (too_large && (for_gpus || home != no_gpu)) ||
        (of_gpus.items.size() > of_cores.items.size() ? gpu_prefers_singles(engine) : idles_cores);
}

Cost BatchDivision::cost(Index items, int gpu) const {
    constexpr double half_speed_order = 48;
    Cost all = item_;
    all.flops *= double(items);
    all.bytes *= double(items);
    all.efficiency =
        order_ / (order_ + half_speed_order) * (gpu == no_gpu ? needs_.on_a_core : needs_.on_a_gpu);
    if (gpu != no_gpu && !needs_.spans_gpu)
        all.efficiency *= std::min(1.0, double(items) / tuning::items_to_fill_a_gpu);
    return all;
}

double BatchDivision::seconds_on_a_gpu(const Engine& engine, Index items) const {
    DeviceModel& model = engine.gpu_model(std::max(0, home));
    return std::max(model.seconds(task_name_, cost(items, 0)),
                    double(items) * moved_bytes_ / model.rates().bus);
}

// All end together, if the cores also pack what the GPUs take.
void BatchDivision::share_host_items(const Engine& engine) {
    const Index in_a_task = of_gpus.in_a_task;
    const double task = seconds_on_a_gpu(engine, in_a_task);
    const double packing = 2 * moved_bytes_ / engine.core_model().rates().bandwidth;
    const double saved = (core_seconds_ - packing) / engine.cpu_count();
    const double alone = double(count_) * core_seconds_ / engine.cpu_count();
    const double to_start = task + double(in_a_task) * packing + 2 * tuning::shortest_batch_task;
    // The rate of packing is that of one core alone, and all of them share the memory's.
    constexpr double least_gain = 3;
    if (core_seconds_ <= least_gain * packing || alone <= to_start) return;
    const double spent = task / double(in_a_task * engine.gpu_count());
    of_gpus.items.end = std::min(count_, Index((alone - to_start) / (saved + spent)));
}

bool BatchDivision::gpu_prefers_singles(const Engine& engine) const {
    const DeviceRates& rates = engine.gpu_model(std::max(0, home)).rates();
    Cost single = item_;
    single.efficiency = needs_.spans_gpu ? needs_.on_a_gpu : 2 * needs_.on_a_gpu;
    single.efficiency = std::max(single.efficiency, 0.1);
    single.steps = needs_.spans_gpu ? 0 : needs_.single_steps * order_;
    const Index items = of_gpus.in_a_task;
    return double(items) * (tuning::shortest_batch_task + roofline_seconds(rates, single)) <
           roofline_seconds(rates, cost(items, 0));
}

}  // namespace inlay::detail
