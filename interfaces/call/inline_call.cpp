// A short call whose caller waits for it runs its algorithm on the caller's thread, with one tile
// for each operand. It holds the session's lock meanwhile, so no other call needs to know of it.

#include <algorithm>

#include "interfaces/call/call.hpp"
#include "runtime/base/error.hpp"
#include "runtime/machine/this_process.hpp"
#include "runtime/starpu/scheduler.hpp"

namespace inlay::detail {
namespace {

/// A trace, a policy and a tile width are all for those who want to see tasks.
bool may_skip_workers(Session& session) {
    return !session.tile_width && !session.engine.recorder().recording() &&
           session.engine.options().scheduler == Scheduler::own_name;
}

bool is_narrow(const Argument& a) {
    return std::min(a.view.rows, a.view.cols) <= tuning::widest_inline;
}

/// An exit waits for the call while this lives.
struct UnderWay {
    UnderWay() { this_process::note_calls_under_way(true); }
    UnderWay(const UnderWay&) = delete;
    UnderWay& operator=(const UnderWay&) = delete;
    ~UnderWay() { this_process::note_calls_under_way(false); }
};

}  // namespace

std::optional<int> Call::inline_device(const Effort& effort) const {
    const Engine& engine = session_->engine;
    if (!is_blocking_ || !may_skip_workers(*session_) || emulates() ||
        std::ranges::any_of(arguments_, &Argument::distributed))
        return {};
    const double flops = effort.flops.value_or(0);
    const auto first_on_gpu = std::ranges::find_if(arguments_, &Argument::on_gpu);
    if (first_on_gpu == arguments_.end() && engine.cpu_count() > 0 &&
        flops + tuning::flops_in_a_byte * local_bytes_ <= tuning::most_flops_on_a_core)
        return no_gpu;

    const int gpu = first_on_gpu == arguments_.end() ? 0 : first_on_gpu->home.gpu;
    const auto is_elsewhere = [&](const Argument& a) { return a.on_gpu() && a.home.gpu != gpu; };
    if (engine.gpu_count() == 0 || rounding() != FE_TONEAREST ||
        std::ranges::any_of(arguments_, is_elsewhere) ||
        host_bytes_ > (effort.finds_pivots ? tuning::most_inline_host_bytes : 0) ||
        (!effort.flops && !std::ranges::all_of(arguments_, is_narrow)))
        return {};
    const Cost cost{
        .flops = flops, .bytes = local_bytes_, .real_bytes = int(arguments_.front().real_bytes())};
    if (roofline_seconds(engine.gpu_model(gpu).rates(), cost) > tuning::longest_inline_seconds)
        return {};
    return gpu;
}

std::optional<Plan> Call::plan_inline(const Effort& effort, const Planner& planner) {
    const std::optional<int> gpu = inline_device(effort);
    if (!gpu) return {};
    // Where a wide output is cut up, several streams overlap enough to repay their tasks.
    const bool narrow = std::ranges::all_of(
        arguments_, [](const Argument& a) { return a.mode == Mode::read || is_narrow(a); });
    Target one_stream = target();
    one_stream.runs_inline = true;
    if (narrow) one_stream.tile_width = tuning::widest_inline;
    Plan plan = planner(one_stream);
    if (plan.needs_workers) return {};
    const auto is_uncut = [](const Argument& a, const Tiling& tiling) {
        const MatrixInfo seen = a.info().transposed_if(tiling.of_transpose);
        return tiling.tile.rows >= seen.rows && tiling.tile.cols >= seen.cols;
    };
    if (!narrow && !std::ranges::equal(arguments_, plan.tilings, is_uncut)) return {};

    if (const auto await_callers_stream = session_->mark_callers_stream(arguments_))
        await_callers_stream();
    std::unique_lock order(session_->mutex);
    const auto is_in_use = [&](const AddressRange& addresses) {
        return session_->registry.is_in_use(addresses) || session_->outcomes.is_marked(addresses) ||
               session_->submitter.may_use(addresses);
    };
    if (std::ranges::any_of(arguments_, is_in_use, &Argument::addresses) ||
        std::ranges::any_of(effort.lists, is_in_use))
        return {};
    gpu::Stream* const stream = *gpu == no_gpu ? nullptr : session_->inline_stream(*gpu);
    const auto bytes = std::size_t(plan.workspace + plan.copies + (stream ? host_bytes_ : 0));
    if ((*gpu != no_gpu && stream == nullptr) ||
        (bytes > 0 && !session_->engine.pool(*gpu).reserve(bytes)))
        return {};
    order_ = std::move(order);
    setup_.executor = &executor_.emplace(session_->engine.memory(), *gpu, stream);
    return plan;
}

// Only a routine that needs panels gets more than one tile.
std::shared_ptr<const TileStore> Call::tile_inline(const Argument& argument, const Tiling& tiling) {
    agree();
    const std::size_t entry_bytes = argument.view.entry_bytes;
    Home home = argument.home;
    if (executor_->gpu() != home.gpu && argument.local_bytes() > 0) {
        const Shape stored = stored_shape(argument.local, argument.view.layout);
        const auto copy = executor_->allocate(stored, entry_bytes);
        copies_on_gpu_.push_back(
            {{static_cast<std::byte*>(home.data), stored.rows, stored.cols, home.ld},
             copy,
             argument.mode});
        home = {copy->untracked().data, copy->untracked().ld, executor_->gpu()};
    }
    home.untracked = true;
    const Shape tile{uncut, tiling.insist ? tiling.tile.cols : uncut};
    return std::make_shared<TileStore>(session_->engine,
                                       argument.distribution(session_->engine, tile),
                                       argument.view.layout, entry_bytes, &home);
}

void Call::run_inline(std::function<void(Graph&)> submit) {
    const UnderWay under_way;
    const auto run = [&] {
        const this_process::TaskScope as_a_task(rounding(), false);
        const host_blas::OneThreadEverywhere one_thread(/*beside_workers=*/false);
        try {
            for (const auto& [callers, copy, mode] : copies_on_gpu_)
                executor_->copy(callers, copy->untracked(), copy->entry_bytes());
            std::exchange(submit, {})(*graph_);  // its tiles are freed while the GPU works
            for (const auto& [callers, copy, mode] : copies_on_gpu_) {
                if (mode != Mode::read)
                    executor_->copy(copy->untracked(), callers, copy->entry_bytes());
            }
        } catch (...) {
            const Error error = current_error();
            executor_->wait();  // for the kernels that use its memory
            throw graph_->has_written() ? Error(Fault::task, error.what()) : error;
        }
        executor_->wait();
        if (last_step_) std::exchange(last_step_, {})();
    };
    const int gpu = executor_->gpu();
    gpu == no_gpu ? run()
                  : gpu::on_device(session_->engine.resources().gpus[gpu].device.id, std::ref(run));
    order_.unlock();
}

}  // namespace inlay::detail
