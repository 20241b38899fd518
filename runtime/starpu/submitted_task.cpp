#include "runtime/starpu/submitted_task.hpp"

#include <starpu.h>

#include <cstring>

#include "runtime/base/error.hpp"
#include "runtime/gpu/launch.hpp"
#include "runtime/machine/this_process.hpp"
#include "runtime/starpu/dispatch.hpp"
#include "runtime/starpu/scheduler.hpp"

namespace inlay {
namespace {

constexpr double microseconds = 1e6;  // StarPU's unit, in a second

starpu_data_access_mode starpu_mode(Mode mode) {
    return mode == Mode::read ? STARPU_R : mode == Mode::write ? STARPU_W : STARPU_RW;
}

}  // namespace

SubmittedTask::SubmittedTask(inlay::Task submitted, const Devices& its_devices)
    : task(std::move(submitted)), devices(its_devices) {
    kind = task.name;
    priority = task.priority.level;
    urgent = task.priority.urgent;
    for (const Operand& operand : task.operands) {
        if (operand.mode != Mode::read) std::tie(tile_row, tile_col) = operand.buffer->place;
    }
}

SubmittedTask& SubmittedTask::of(const starpu_task* task) {
    return *static_cast<SubmittedTask*>(task->cl_arg);
}

std::vector<sched::Summary> SubmittedTask::successors() const {
    return node ? devices.recorder.successors(*node) : std::vector<sched::Summary>{};
}

bool SubmittedTask::has_successors() const {
    if (stage_ == Stage::submitted) return !successors().empty();
    starpu_task* first = nullptr;
    return starpu_task_get_task_succs(handle, 1, &first) > 0;
}

bool SubmittedTask::can_run(int worker) const {
    const sched::Worker& place = worker_at(worker);
    if (reserved_for_ != nullptr && reserved_for_->gpu != place.gpu) return false;
    if (!place.gpu) return on_core.model != nullptr;
    return on_gpu.model != nullptr &&
           place.urgent == (urgent && devices.workers.have_urgent_streams()) &&
           task.placement.only_gpu.value_or(*place.gpu) == place.gpu;
}

const SubmittedTask::Estimate& SubmittedTask::estimate_on(sched::Memory gpu) const {
    if (!gpu) return on_core;
    return *gpu == 0 || on_other_gpus.empty() ? on_gpu : on_other_gpus[*gpu - 1];
}

double SubmittedTask::seconds(int worker) const {
    return estimate_on(worker_at(worker).gpu).seconds;
}

double SubmittedTask::latency_on(int gpu) const {
    const CodeletModel* const model = estimate_on(gpu).model;
    return model == nullptr ? 0 : model->latency(devices.model_of(gpu).rates(), task.cost);
}

// StarPU's own estimate aborts on an operand that has not been written yet.
double SubmittedTask::transfer_seconds(int worker) const {
    const MemoryNodes& nodes = devices.memory;
    if (nodes.gpu_count() == 0) return 0;
    const sched::Memory target = worker_at(worker).gpu;
    double total = 0;
    for (const auto& [data, mode] : operands()) {
        if (mode == Mode::write || data->valid_in(target) || data->on_its_way_to(target)) continue;
        double least = cannot;
        for (int gpu = no_gpu; gpu < nodes.gpu_count(); ++gpu) {
            if (!data->valid_in(gpu == no_gpu ? sched::host : gpu)) continue;
            least =
                std::min(least, starpu_transfer_predict(nodes.node_of(gpu),
                                                        nodes.node_named(target), data->bytes()));
        }
        if (least < cannot) total += least;
    }
    // An output that is not fetched still has to reach the GPU that is to keep it.
    for (const Operand& operand : task.operands) {
        if (worker_at(worker).gpu || operand.mode != Mode::write ||
            operand.buffer->home() == no_gpu)
            continue;
        total += starpu_transfer_predict(0, devices.memory.node_of(0), operand.buffer->bytes()) / 2;
    }
    return total / microseconds;
}

std::optional<int> SubmittedTask::home_gpu() const {
    return task.placement.only_gpu ? task.placement.only_gpu : home_gpu_of(task.operands);
}

std::span<const Index> SubmittedTask::predecessors() const {
    return node->predecessors;
}

std::span<const sched::Use> SubmittedTask::operands() const {
    return std::span(uses_).first(slot_count_);
}

void SubmittedTask::attach_operands() {
    for (std::size_t i = 0; i < task.operands.size(); ++i) {
        Buffer& buffer = *task.operands[i].buffer;
        const Mode mode = buffer.note_access(task.operands[i].mode, task.operands[i].window);
        const auto known = operands();
        const int slot = slot_[i] =
            int(std::ranges::find(known, &buffer, &sched::Use::data) - known.begin());
        if (slot == std::ssize(known)) uses_[slot_count_++] = {&buffer, mode};
        if (uses_[slot].mode != mode) uses_[slot].mode = Mode::readwrite;
        handle->handles[slot] = buffer.handle();
        handle->modes[slot] = starpu_mode(uses_[slot].mode);
    }
    handle->nbuffers = int(slot_count_);
}

void SubmittedTask::note_ready() {
    stage_ = Stage::ready;
    if (node) ready_at_ = taken_at_ = now();
}

void SubmittedTask::note_taken() {
    stage_ = Stage::taken;
    if (node) taken_at_ = now();
}

// A task's own prefetch holds the copies until the task runs there, and StarPU after 1.4.12 aborts
// if it never does. So a task that could still go elsewhere gets the kind that holds nothing.
void SubmittedTask::prefetch(int worker) {
    if (stage_ != Stage::ready || !can_run(worker) || std::exchange(prefetched_, true)) return;
    const bool only_there = worker_at(worker).gpu
                                ? on_core.model == nullptr &&
                                      (task.placement.only_gpu || devices.memory.gpu_count() == 1)
                                : on_gpu.model == nullptr;
    if (only_there) return reserve(worker);
    prefetch_when_idle(worker, nullptr);
}

// An output that was prefetched counts as valid though nothing has written it, and StarPU aborts
// if it then has to evict that. It passes over scratch operands, so those left out pose as such.
void SubmittedTask::prefetch_when_idle(int worker, const sched::Data* only) {
    for (std::size_t slot = 0; slot < slot_count_; ++slot) {
        if (uses_[slot].mode == Mode::write || (only != nullptr && only != uses_[slot].data))
            handle->modes[slot] = STARPU_SCRATCH;
    }
    starpu_idle_prefetch_task_input_on_node_prio(handle, starpu_worker_get_memory_node(worker),
                                                 priority);
    for (std::size_t slot = 0; slot < slot_count_; ++slot)
        handle->modes[slot] = starpu_mode(uses_[slot].mode);
}

void SubmittedTask::reserve(int worker) {
    if (stage_ != Stage::ready || reserved_for_ != nullptr || !can_run(worker)) return;
    reserved_for_ = &worker_at(worker);
    prefetched_ = true;
    if (devices.memory.gpu_count() == 0) return;
    Scheduler::current().note_reserved(*this, worker);
    starpu_prefetch_task_input_on_node_prio(handle, starpu_worker_get_memory_node(worker),
                                            priority);
}

void SubmittedTask::prefetch_operand(const sched::Data& data, int worker) {
    require(std::ranges::count(operands(), &data, &sched::Use::data) > 0,
            "the data to prefetch is no operand of the {} task", kind);
    if (stage_ == Stage::ready && can_run(worker)) prefetch_when_idle(worker, &data);
}

void SubmittedTask::clear_output(const Operand& operand, const RawBlock& block,
                                 gpu::Stream* stream) {
    if (operand.mode != Mode::write) return;
    const RawBlock stored = block.row_major ? block.transposed() : block;
    const std::size_t entry = operand.buffer->entry_bytes();
    if (stream != nullptr)
        return gpu::clear(*stream, stored.data, stored.ld * entry, stored.rows * entry,
                          stored.cols);
    for (Index col = 0; col < stored.cols; ++col)
        std::memset(stored.data + col * stored.ld * entry, 0, stored.rows * entry);
}

void SubmittedTask::run_body(void** interfaces, gpu::Stream* stream) const {
    std::array<RawBlock, inlay::Task::most_operands> blocks;
    for (std::size_t i = 0; i < task.operands.size(); ++i)
        blocks[i] = locate(task.operands[i], interfaces[slot_[i]]);
    const auto succeeds = [&](const auto& step) {
        try {
            step();
            return true;
        } catch (const Team::Abandoned&) {
            return false;
        } catch (const std::exception& error) {
            task.sequence->record_failure(
                {Fault::task, fmt::format("a {} task failed: {}", task.name, error.what())});
        } catch (...) {
            task.sequence->record_failure(
                {Fault::task, fmt::format("a {} task failed", task.name)});
        }
        return false;
    };
    const this_process::TaskScope scope(task.sequence->rounding, task.users_code);
    if (task.team) task.team->enter(devices.model_of(worker_at(worker_).gpu).identity());
    bool done = false;
    const auto body = [&] {
        call_helpers(*this);
        done = succeeds([&] {
            if (stream == nullptr) return task.body(blocks.data(), nullptr);
            gpu::launch(*stream, task.body, std::span(blocks).first(task.operands.size()),
                        task.team != nullptr);
        });
    };
    if (!task.sequence->failed()) crew ? crew->lead(body) : body();
    if (!(task.team ? task.team->leave(done) : done)) {
        for (std::size_t i = 0; i < task.operands.size(); ++i)
            clear_output(task.operands[i], blocks[i], stream);
    }
    if (stream != nullptr) succeeds([&] { gpu::end_task(*stream); });
}

void SubmittedTask::run(void** interfaces) {
    worker_ = starpu_worker_get_id();
    start_ = now();
    if (const auto gpu = worker_at(worker_).gpu) {
        gpu::Stream& stream = devices.workers.stream_of(worker_);
        devices.workers.gpu_task_began(*gpu);
        if (node) stamps_[0] = gpu::stamp(stream);
        run_body(interfaces, &stream);
        if (node) stamps_[1] = gpu::stamp(stream);
        fair_sample_ = std::exchange(gpu::task_is_a_fair_sample, true);
    } else {
        run_body(interfaces, nullptr);
        end_ = now();
    }
}

Timeline::Run SubmittedTask::described() const {
    Timeline::Run run{.worker = worker_,
                      .ready = ready_at_,
                      .taken = taken_at_,
                      .start = start_,
                      .end = end_,
                      .flops = task.cost.flops,
                      .predicted = seconds(worker_),
                      .quickest = variation * on_core.seconds,
                      .occupancy = {variation * on_core.seconds}};
    for (int gpu = 0; gpu < std::ssize(devices.gpu_models); ++gpu) {
        const double seconds = estimate_on(gpu).seconds;
        run.quickest = std::min(run.quickest, variation * seconds);
        run.occupancy.push_back(variation * (seconds - latency_on(gpu)));
    }
    if (task.in_crew && !crew) return run;
    run.work = {task.cost, task.has_gpu_body, task.priority.level, task.priority.urgent, {}};
    if (crew) {
        run.work->cost.flops *= task.priority.cores;
        run.work->cost.bytes *= task.priority.cores;
    }
    for (const auto& [data, mode] : operands()) {
        run.work->uses.push_back(
            {data->id(), data->bytes(), static_cast<const Buffer*>(data)->place, mode});
    }
    return run;
}

std::optional<int> SubmittedTask::finish() {
    std::optional<double> alone;
    if (simulated) {
        worker_ = starpu_worker_get_id();
        end_ = now();
        start_ = starpu_timing_timespec_to_us(&handle->profiling_info->start_time) / microseconds;
    } else if (worker_ < 0) {
        return {};
    } else if (const auto gpu = worker_at(worker_).gpu) {
        alone = devices.workers.gpu_task_ended(*gpu);
        if (node) std::tie(start_, end_) = std::pair(stamps_[0](), stamps_[1]());
    } else {
        alone = end_ - start_;
        devices.workers.core_task_ended(*alone - (task.team ? task.team->seconds_exchanging() : 0));
    }
    if (task.team || task.in_crew) alone.reset();  // its time depends on the others
    if (alone && fair_sample_ && !task.sequence->failed()) {
        const sched::Memory gpu = worker_at(worker_).gpu;
        estimate_on(gpu).model->observe(devices.model_of(gpu).rates(), task.cost, *alone);
    }
    if (node && devices.recorder.recording()) {
        Timeline::Run run = described();
        run.alone = alone.value_or(0);
        devices.recorder.note_task(*node, std::move(run));
    }
    return worker_;
}

}  // namespace inlay
