#include "runtime/starpu/dispatch.hpp"

#include <starpu.h>

#include <algorithm>
#include <cstring>

#include "runtime/base/error.hpp"
#include "runtime/machine/host_memory.hpp"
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
    std::unique_ptr<SubmittedTask> submitted(static_cast<SubmittedTask*>(argument));
    const std::shared_ptr<Sequence> sequence = submitted->task.sequence;
    submitted->devices.memory.note_ended(submitted->task);
    if (const auto worker = submitted->finish()) Scheduler::current().finished(*submitted, *worker);
    sequence->add_flops(submitted->task.cost.flops);
    submitted.reset();
    sequence->add({.operations = -1});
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

/// SimGrid shares a GPU among its streams for each task's expected length; this adds the rest.
void simulate_latency(void* argument) {
    const auto& submitted = *static_cast<SubmittedTask*>(argument);
    if (const auto gpu = submitted.devices.workers.all()[starpu_worker_get_id()].gpu)
        starpu_sleep(float(submitted.variation * submitted.latency_on(*gpu)));
}

/// A policy asks this to predict. The simulator asks it too, of the task that it is starting.
double expected_length(starpu_task* task, starpu_perfmodel_arch* arch,
                       unsigned /*implementation*/) {
    const SubmittedTask& submitted = SubmittedTask::of(task);
    sched::Memory gpu;
    if (const starpu_perfmodel_device& device = arch->devices[0]; device.type != STARPU_CPU_WORKER)
        gpu = submitted.devices.memory.gpu_with_id(device.devid);
    double seconds = submitted.estimate_on(gpu).seconds;
    if (simulated && starpu_task_get_current() == task)
        seconds = submitted.variation * (seconds - (gpu ? submitted.latency_on(*gpu) : 0));
    constexpr double least = 1e-9;  // StarPU takes 0 for a missing model
    return 1e6 * std::max(least, seconds);
}

/// Its size follows from the cost and not from a model, so that every run rounds alike.
void form_crew(SubmittedTask& leader) {
    constexpr double least_work = 2e7;  // about a millisecond of a core's flops
    constexpr double flops_for_a_byte = 4;
    Task& task = leader.task;
    int& members = task.priority.cores;
    members = int(std::min<double>(
        members, (task.cost.flops + flops_for_a_byte * task.cost.bytes) / least_work));
    if (members <= 1) return;
    leader.crew = std::make_shared<Crew>(members);
    task.in_crew = true;
    task.cost.flops /= members;
    task.cost.bytes /= members;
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

/// Fills its estimates for the kinds of worker that can hold its operands.
void estimate(SubmittedTask& submitted) {
    const Devices& devices = submitted.devices;
    const Task& task = submitted.task;
    std::size_t bytes = 0;
    for (auto operand = task.operands.begin(); operand != task.operands.end(); ++operand) {
        const bool counted = std::any_of(task.operands.begin(), operand, [&](const Operand& other) {
            return other.buffer == operand->buffer;
        });
        if (!counted && !operand->buffer->at_home_on_gpu()) bytes += operand->buffer->bytes();
    }
    const auto on = [&](DeviceModel& device) {
        CodeletModel& model = device.codelet(task.name, task.cost);
        return SubmittedTask::Estimate{&model, model.seconds(device.rates(), task.cost)};
    };
    if (!devices.gpu_models.empty() && task.has_gpu_body &&
        bytes <= devices.memory.least_gpu_memory()) {
        submitted.on_gpu = on(*devices.gpu_models.front());
        for (const auto& model : devices.gpu_models.subspan(1))
            submitted.on_other_gpus.push_back(on(*model));
    }
    if (devices.cpu_count > 0 && (task.placement.cores || submitted.on_gpu.model == nullptr))
        submitted.on_core = on(devices.core_model);
    if (submitted.on_core.model == nullptr && submitted.on_gpu.model == nullptr) {
        require(task.has_gpu_body, "{} has no GPU body, and there are no CPU workers", task.name);
        fail(Fault::out_of_memory, "a {} task needs {} of GPU memory, and {} may be used",
             task.name, format_bytes(double(bytes)),
             format_bytes(double(devices.memory.least_gpu_memory())));
    }
}

/// A task that cannot run still makes its outputs, for the messages that follow.
void write_zeros(const Task& task) {
    for (const Operand& operand : task.operands) {
        if (operand.mode == Mode::read ||
            operand.buffer->note_access(operand.mode, operand.window) != Mode::write)
            continue;
        starpu_data_handle_t handle = operand.buffer->handle();
        starpu_data_acquire(handle, STARPU_W);
        if (!simulated)
            SubmittedTask::clear_output(
                operand,
                locate(operand, starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM)),
                nullptr);
        starpu_data_release(handle);
    }
}

std::shared_ptr<GraphNode> record(const SubmittedTask& submitted) {
    std::vector<std::pair<LastUsers*, Mode>> accesses;
    accesses.reserve(submitted.task.operands.size());
    for (const Operand& operand : submitted.task.operands)
        accesses.emplace_back(&operand.buffer->users, operand.mode);
    return submitted.devices.recorder.link(submitted, accesses, *submitted.task.sequence);
}

}  // namespace

void call_helpers(const SubmittedTask& leader) {
    for (int member = 1; leader.crew && member < leader.task.priority.cores; ++member) {
        const auto help = [crew = leader.crew, member](const RawBlock*, gpu::Stream*) {
            crew->help(member);
        };
        try {
            dispatch({.name = leader.task.name,
                      .body = help,
                      .operands = {},
                      .cost = leader.task.cost,
                      .priority = {leader.task.priority.level},
                      .sequence = leader.task.sequence,
                      .team = {},
                      .in_crew = true},
                     leader.devices);
        } catch (const std::bad_alloc&) {
            return;  // the leader does their parts
        }
    }
}

void dispatch(Task task, const Devices& devices) {
    auto submitted = std::make_unique<SubmittedTask>(std::move(task), devices);
    const std::shared_ptr<Sequence> sequence = submitted->task.sequence;
    form_crew(*submitted);
    try {
        estimate(*submitted);
    } catch (const Error& error) {
        sequence->record_failure({Fault::task, error.what()});
        write_zeros(submitted->task);
        if (!submitted->task.team) return;
        // Its team still waits for it. With no operands it fits anywhere, and its body is skipped.
        submitted->task.operands.clear();
        submitted->task.has_gpu_body = true;
        estimate(*submitted);
    }
    if (devices.recorder.recording() || Scheduler::current().needs_dependencies())
        submitted->node = record(*submitted);
    starpu_task* starpus = submitted->handle = starpu_task_create();
    starpus->cl = shared_codelet();
    starpus->name = submitted->task.name;
    starpus->priority = submitted->priority;
    starpus->flops = submitted->task.cost.flops;
    submitted->attach_operands();
    if (devices.variation) submitted->variation = devices.variation();
    Scheduler::current().submitted(*submitted);
    if (const auto& team = submitted->task.team)
        devices.messages->put_behind_gate(*starpus, *team, sequence);
    starpus->prologue_callback_pop_func = note_taken;
    starpus->prologue_callback_pop_arg = submitted.get();
    starpus->callback_func = finish;
    if (simulated) starpus->epilogue_callback_func = simulate_latency;
    starpus->cl_arg = starpus->callback_arg = starpus->epilogue_callback_arg = submitted.release();
    sequence->add({.operations = 1});
    if (const int status = starpu_task_submit(starpus); status != 0) {
        sequence->record_failure({Fault::task, fmt::format("StarPU refused a {} task: {}",
                                                           starpus->name, std::strerror(-status))});
        finish(starpus->cl_arg);
        starpu_task_destroy(starpus);
    }
}

}  // namespace inlay
