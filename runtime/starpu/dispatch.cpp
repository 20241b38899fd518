#include "runtime/starpu/dispatch.hpp"

#include <starpu.h>

#include <algorithm>
#include <cstring>

#include "runtime/base/error.hpp"
#include "runtime/starpu/acquire.hpp"
#include "runtime/starpu/messages.hpp"
#include "runtime/starpu/scheduler.hpp"

namespace inlay {
namespace {

void note_taken(void* argument) {
    const auto& submitted = *static_cast<SubmittedTask*>(argument);
    if (const auto gpu = submitted.devices.workers.all()[starpu_worker_get_id()].gpu)
        submitted.devices.memory.note_taken(submitted.task, *gpu);
}

void finish(void* argument) {
    auto* const submitted = static_cast<SubmittedTask*>(argument);
    submitted->devices.memory.note_ended(submitted->task);
    if (submitted->is_queued()) return Scheduler::current().queued().take_over(*submitted);
    SubmittedTask::end(std::unique_ptr<SubmittedTask>(submitted));
}

/// StarPU's policies take each worker for a device, so they are offered one stream of a GPU for
/// each task. Some consult no model, and would give a core what holds up the GPUs.
int may_run(unsigned worker, starpu_task* task, unsigned /*implementation*/) {
    constexpr double tolerable_slowdown = 100;
    if (worker >= starpu_worker_get_count()) return 0;  // a team, which the parallel policies form
    const SubmittedTask& submitted = SubmittedTask::of(task);
    if (!submitted.can_run(int(worker))) return 0;
    const Scheduler& scheduler = Scheduler::current();
    if (scheduler.has_policy()) return 1;
    if (scheduler.workers()[worker].gpu) return int(scheduler.offers_stream(int(worker)));
    return int(submitted.on_core.seconds <= tolerable_slowdown * submitted.on_gpu.seconds);
}

double expected_length(starpu_task* task, starpu_perfmodel_arch* arch,
                       unsigned /*implementation*/) {
    const SubmittedTask& submitted = SubmittedTask::of(task);
    sched::Memory gpu;
    if (const starpu_perfmodel_device& device = arch->devices[0]; device.type != STARPU_CPU_WORKER)
        gpu = submitted.devices.memory.gpu_with_id(device.devid);
    constexpr double least = 1e-9;  // StarPU takes 0 for a missing model
    return 1e6 * std::max(least, submitted.estimate_on(gpu).seconds);
}

/// One StarPU codelet serves all of Inlay's: the task carries the body, the model and the name.
starpu_codelet* shared_codelet() {
    static starpu_perfmodel model = [] {
        starpu_perfmodel per_kind{};
        per_kind.type = STARPU_PER_ARCH;  // some policies abort on STARPU_PER_WORKER
        per_kind.arch_cost_function = expected_length;
        return per_kind;
    }();
    static starpu_codelet codelet = [] {
        starpu_codelet shared{};
        shared.name = "inlay";
        shared.cpu_funcs[0] = shared.cuda_funcs[0] = [](void** interfaces, void* submitted) {
            static_cast<SubmittedTask*>(submitted)->run(interfaces);
        };
        shared.cuda_flags[0] = STARPU_CUDA_ASYNC;
        shared.nbuffers = STARPU_VARIABLE_NBUFFERS;
        shared.can_execute = may_run;
        shared.model = &model;
        return shared;
    }();
    return &codelet;
}

/// A task that cannot run still makes its outputs, for the messages that follow.
void write_zeros(const Task& task) {
    for (const Operand& operand : task.operands) {
        if (operand.mode == Mode::read ||
            operand.buffer->note_access(operand.mode, operand.window) != Mode::write)
            continue;
        starpu_data_handle_t handle = operand.buffer->handle();
        starpu_data_acquire(handle, STARPU_W);
        SubmittedTask::clear_output(
            operand, locate(operand, starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM)),
            nullptr);
        starpu_data_release(handle);
    }
}

void dispatch(Task task, const Devices& devices) {
    auto submitted = std::make_unique<SubmittedTask>(std::move(task), devices);
    const std::shared_ptr<Sequence> sequence = submitted->task.sequence;
    submitted->size_crew();
    if (submitted->leads_crew())
        submitted->crew = std::make_shared<Crew>(submitted->task.priority.cores);
    try {
        submitted->estimate(devices.memory.least_gpu_memory());
    } catch (const Error& error) {
        sequence->record_failure({Fault::task, error.what()});
        write_zeros(submitted->task);
        if (!submitted->task.team) return;
        // Its team still waits for it. With no operands it fits anywhere, and its body is skipped.
        submitted->task.operands.clear();
        submitted->task.has_gpu_body = true;
        submitted->estimate(devices.memory.least_gpu_memory());
    }
    if (devices.recorder.recording() || Scheduler::current().needs_dependencies())
        submitted->link();
    starpu_task* starpus = submitted->handle = starpu_task_create();
    starpus->cl = shared_codelet();
    starpus->name = submitted->task.name;
    starpus->priority = submitted->priority;
    starpus->flops = submitted->task.cost.flops;
    submitted->attach_operands();
    Scheduler::current().submitted(*submitted);
    if (const auto& team = submitted->task.team)
        devices.messages->put_behind_gate(*starpus, *team, sequence);
    starpus->prologue_callback_pop_func = note_taken;
    starpus->prologue_callback_pop_arg = submitted.get();
    starpus->callback_func = finish;
    starpus->cl_arg = starpus->callback_arg = submitted.release();
    sequence->add({.operations = 1});
    if (const int status = starpu_task_submit(starpus); status != 0) {
        sequence->record_failure({Fault::task, fmt::format("StarPU refused a {} task: {}",
                                                           starpus->name, std::strerror(-status))});
        finish(starpus->cl_arg);
        starpu_task_destroy(starpus);
    }
}

}  // namespace

void call_helpers(const SubmittedTask& leader) {
    for (int member = 1; leader.crew && member < leader.task.priority.cores; ++member) {
        const auto help = [crew = leader.crew, member](const RawBlock*, gpu::Stream*) {
            crew->help(member);
        };
        try {
            dispatch(leader.helper(help), leader.devices);
        } catch (const std::bad_alloc&) {
            return;  // the leader does their parts
        }
    }
}

std::shared_ptr<Buffer> StarpuExecutor::allocate(Shape shape, std::size_t entry_bytes,
                                                 Buffer::Life life, int preferred_gpu,
                                                 std::function<void()> on_release) {
    return std::make_shared<Buffer>(shape, entry_bytes, life, preferred_gpu, std::move(on_release));
}

void StarpuExecutor::run(Task task) {
    dispatch(std::move(task), devices_);
}

void StarpuExecutor::acquire(Acquire access, const std::shared_ptr<Sequence>& sequence) {
    submit(std::move(access), sequence);
}

void StarpuExecutor::transmit(Transmission message, const std::shared_ptr<Sequence>& sequence) {
    auto& [operand, partner, priority, after] = message;
    if (operand.mode == Mode::read)
        return devices_.messages->send(std::move(operand), partner, priority, sequence);
    if (after != nullptr) Messages::hold_back(*operand.buffer, *after);
    devices_.messages->receive(std::move(operand), partner, priority, sequence);
}

bool StarpuExecutor::links_gpus(std::span<const int> ranks) const {
    return devices_.messages != nullptr && devices_.messages->link_gpus(ranks);
}

const Communicator& StarpuExecutor::team_channel() const {
    return devices_.messages->team_channel();
}

}  // namespace inlay
