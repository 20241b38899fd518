#include "runtime/starpu/submitted_task.hpp"

#include <starpu.h>

#include <cstring>

#include "runtime/base/error.hpp"
#include "runtime/gpu/launch.hpp"
#include "runtime/machine/this_process.hpp"
#include "runtime/starpu/dispatch.hpp"
#include "runtime/starpu/messages.hpp"
#include "runtime/starpu/scheduler.hpp"

namespace inlay {
namespace {

constexpr double microseconds = 1e6;  // StarPU's unit, in a second

starpu_data_access_mode starpu_mode(Mode mode) {
    return mode == Mode::read ? STARPU_R : mode == Mode::write ? STARPU_W : STARPU_RW;
}

}  // namespace

SubmittedTask::SubmittedTask(inlay::Task submitted, const Devices& its_devices)
    : ModelledTask(std::move(submitted), its_devices), devices(its_devices) {}

SubmittedTask& SubmittedTask::of(const starpu_task* task) {
    return *static_cast<SubmittedTask*>(task->cl_arg);
}

bool SubmittedTask::has_successors() const {
    if (stage_ == Stage::submitted) return !successors().empty();
    starpu_task* first = nullptr;
    return starpu_task_get_task_succs(handle, 1, &first) > 0;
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
    if (!node) return;
    ready_at_ = taken_at_ = now();
    for (int gpu = 0; devices.recorder.recording() && gpu < devices.memory.gpu_count(); ++gpu) {
        for (std::size_t slot = 0; slot < slot_count_; ++slot) {
            if (uses_[slot].data->valid_in(gpu)) found_in_[slot] = gpu;
        }
    }
}

void SubmittedTask::note_taken() {
    stage_ = Stage::taken;
    if (node) taken_at_ = now();
}

// An output that was prefetched counts as valid though nothing has written it, and StarPU aborts
// if it then has to evict that. It passes over scratch operands, so those left out pose as such.
void SubmittedTask::prefetch_when_idle(int worker, const sched::Data* only) {
    // A tile would keep the host's memory to the end, and that is slow to pin.
    if (const auto* const buffer = static_cast<const Buffer*>(only);
        buffer != nullptr && !worker_at(worker).gpu && buffer->is_tile() &&
        !buffer->has_room_on(sched::host))
        return;
    for (std::size_t slot = 0; slot < slot_count_; ++slot) {
        if (uses_[slot].mode == Mode::write || (only != nullptr && only != uses_[slot].data))
            handle->modes[slot] = STARPU_SCRATCH;
    }
    starpu_idle_prefetch_task_input_on_node_prio(handle, starpu_worker_get_memory_node(worker),
                                                 priority);
    for (std::size_t slot = 0; slot < slot_count_; ++slot)
        handle->modes[slot] = starpu_mode(uses_[slot].mode);
}

void SubmittedTask::fetch_and_keep(int worker) {
    Scheduler::current().note_reserved(*this, worker);
    starpu_prefetch_task_input_on_node_prio(handle, starpu_worker_get_memory_node(worker),
                                            priority);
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
}

bool SubmittedTask::belongs_on(int worker) const {
    const sched::Memory gpu = worker_at(worker).gpu;
    return can_run(worker) && (!home_gpu() || home_gpu() == gpu);
}

// A message or a host access would start at once, and hold up a GPU's thread until the kernels
// end. StarPU's own tasks that only join several readers have no callback.
bool SubmittedTask::may_be_followed() const {
    if (devices.messages != nullptr && devices.messages->give_mpi_gpu_buffers()) return false;
    constexpr int most_seen = 256;
    std::array<starpu_task*, most_seen> next{};
    const int count = starpu_task_get_task_succs(handle, most_seen, next.data());
    bool has_follower = false;
    for (const starpu_task* const successor : std::span(next).first(count)) {
        if (successor->cl == handle->cl) {
            has_follower = has_follower || of(successor).belongs_on(worker_);
        } else if (successor->cl != nullptr || successor->callback_func != nullptr) {
            return false;
        }
    }
    return has_follower;
}

void SubmittedTask::run_on_gpu(void** interfaces, int gpu) {
    Scheduler& scheduler = Scheduler::current();
    std::vector<QueuedTasks::Use> uses;
    for (std::size_t slot = 0; slot < slot_count_; ++slot) {
        uses.push_back({static_cast<const Buffer*>(uses_[slot].data), address_of(interfaces[slot]),
                        uses_[slot].mode});
        scheduler.queued().await(uses.back().address, uses.back().mode, worker_);
    }
    gpu::Stream& stream = devices.workers.stream_of(worker_);
    devices.workers.gpu_task_began(gpu);
    if (node) stamps_[0] = gpu::stamp(stream);
    run_body(interfaces, &stream);
    if (node) stamps_[1] = gpu::stamp(stream);
    fair_sample_ = std::exchange(gpu::task_is_a_fair_sample, true);
    const auto attempt = [&](const auto& step) {
        try {
            step();
        } catch (...) {
            task.sequence->record_failure({Fault::task, current_error().what()});
        }
    };
    attempt([&] {
        if (!scheduler.lets_tasks_follow(worker_) || !may_be_followed()) return;
        scheduler.queued().add(*this, worker_, stream, std::move(uses));
        is_queued_ = true;
    });
    if (!is_queued_) attempt([&] { gpu::end_task(stream); });
}

void SubmittedTask::run(void** interfaces) {
    worker_ = starpu_worker_get_id();
    start_ = now();
    if (const auto gpu = worker_at(worker_).gpu) return run_on_gpu(interfaces, *gpu);
    run_body(interfaces, nullptr);
    end_ = now();
}

void SubmittedTask::end(std::unique_ptr<SubmittedTask> ended) {
    const std::shared_ptr<Sequence> sequence = ended->task.sequence;
    if (ended->worker_ >= 0) {
        ended->report();
        Scheduler::current().finished(*ended, ended->worker_);
    }
    sequence->add_flops(ended->task.cost.flops);
    ended.reset();
    sequence->add({.operations = -1});
}

void SubmittedTask::report() {
    std::optional<double> alone;
    if (const auto gpu = worker_at(worker_).gpu) {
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
        for (std::size_t slot = 0; run.work && slot < slot_count_; ++slot)
            run.work->uses[slot].found_in = found_in_[slot];
        devices.recorder.note_task(*node, std::move(run));
    }
}

}  // namespace inlay
