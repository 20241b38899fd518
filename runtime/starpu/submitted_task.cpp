#include "runtime/starpu/submitted_task.hpp"

#include <starpu.h>

#include <cstring>

#include "runtime/base/error.hpp"
#include "runtime/machine/host_process.hpp"
#include "runtime/starpu/dispatch.hpp"

namespace inlay {
namespace {

constexpr double microseconds = 1e6;  // StarPU's unit, in a second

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
    starpu_task* first = nullptr;
    return starpu_task_get_task_succs(handle, 1, &first) > 0;
}

bool SubmittedTask::can_run(int worker) const {
    const sched::Worker& place = worker_at(worker);
    if (!place.gpu) return on_core.model != nullptr;
    return on_gpu.model != nullptr &&
           place.urgent == (urgent && devices.workers.have_urgent_streams()) &&
           (task.required_gpu < 0 || task.required_gpu == place.gpu);
}

double SubmittedTask::seconds(int worker) const {
    return (worker_at(worker).gpu ? on_gpu : on_core).seconds;
}

double SubmittedTask::transfer_seconds(int worker) const {
    if (devices.memory.gpu_count() == 0) return 0;
    double total =
        starpu_task_expected_data_transfer_time(starpu_worker_get_memory_node(worker), handle);
    // An output that is not fetched still has to reach the GPU that is to keep it.
    for (const Operand& operand : task.operands) {
        if (worker_at(worker).gpu || operand.mode != Mode::write ||
            operand.buffer->home() == no_gpu)
            continue;
        total += starpu_transfer_predict(0, devices.memory.node_of(0), operand.buffer->bytes()) / 2;
    }
    return total / microseconds;
}

// Moving an operand that is written costs every later task on it, so it outweighs inputs.
std::optional<int> SubmittedTask::home_gpu() const {
    if (task.required_gpu >= 0) return task.required_gpu;
    constexpr std::size_t weight_of_output = 8;
    std::optional<int> gpu;
    std::size_t heaviest = 0;
    for (const Operand& operand : task.operands) {
        const std::size_t weight =
            operand.buffer->bytes() * (operand.mode == Mode::read ? 1 : weight_of_output);
        if (operand.buffer->preferred_gpu() != no_gpu && weight > heaviest) {
            heaviest = weight;
            gpu = operand.buffer->preferred_gpu();
        }
    }
    return gpu;
}

// A task's own prefetch holds the copies until the task runs there, and StarPU after 1.4.12 aborts
// if it never does. So a task that could still go elsewhere gets the kind that holds nothing.
void SubmittedTask::prefetch(int worker) {
    if (!can_run(worker) || std::exchange(prefetched_, true)) return;
    const bool only_there = worker_at(worker).gpu
                                ? on_core.model == nullptr &&
                                      (task.required_gpu >= 0 || devices.memory.gpu_count() == 1)
                                : on_gpu.model == nullptr;
    const auto start = only_there ? starpu_prefetch_task_input_on_node_prio
                                  : starpu_idle_prefetch_task_input_on_node_prio;
    start(handle, starpu_worker_get_memory_node(worker), priority);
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
        blocks[i] = locate(task.operands[i], interfaces[slot[i]]);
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
    const host_process::TaskScope scope(task.sequence->rounding, task.users_code);
    if (task.team)
        task.team->enter((stream != nullptr ? *devices.gpu_model : devices.core_model).identity());
    bool done = false;
    const auto body = [&] {
        call_helpers(*this);
        done = succeeds([&] { task.body(blocks.data(), stream); });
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
        const bool gpu = worker_at(worker_).gpu.has_value();
        (gpu ? on_gpu : on_core)
            .model->observe((gpu ? *devices.gpu_model : devices.core_model).rates(), task.cost,
                            *alone);
    }
    if (node) {
        devices.recorder.note_task(*node, {.worker = worker_,
                                           .start = start_,
                                           .end = end_,
                                           .flops = task.cost.flops,
                                           .predicted = seconds(worker_),
                                           .alone = alone.value_or(0),
                                           .quickest = std::min(on_core.seconds, on_gpu.seconds)});
    }
    return worker_;
}

}  // namespace inlay
