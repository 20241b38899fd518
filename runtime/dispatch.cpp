#include "runtime/dispatch.hpp"

#include <starpu.h>

#include <algorithm>
#include <cstring>

#include "runtime/engine.hpp"
#include "runtime/error.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/job.hpp"
#include "runtime/scheduler.hpp"

namespace inlay {
namespace {

void finish(void* argument) {
    std::unique_ptr<Job> job(static_cast<Job*>(argument));
    const std::shared_ptr<Ledger> ledger = job->task.ledger;
    job->finish();
    ledger->add_flops(job->task.cost.flops);
    job.reset();
    ledger->add({.operations = -1});
}

/// Some of StarPU's policies consult no model, and would give a core what holds up the GPUs.
int may_run(unsigned worker, starpu_task* task, unsigned /*implementation*/) {
    constexpr double tolerable_slowdown = 100;
    if (worker >= starpu_worker_get_count()) return 0;  // a team, which the parallel policies form
    const Job& job = Job::of(task);
    return int(job.can_run(int(worker)) &&
               (Engine::current().scheduler().has_policy() ||
                job.seconds(int(worker)) <= tolerable_slowdown * job.on_gpu.seconds));
}

/// The part of a GPU's task in which other streams have the device.
double latency_on_gpu(const Job& job) {
    if (job.on_gpu.model == nullptr) return 0;
    return job.on_gpu.model->latency(Engine::current().gpu_model().rates(), job.task.cost);
}

/// SimGrid shares a GPU among its streams for each task's expected length; this adds the rest.
void simulate_latency(void* job) {
    if (starpu_worker_get_type(starpu_worker_get_id()) == STARPU_CUDA_WORKER)
        starpu_sleep(float(latency_on_gpu(*static_cast<Job*>(job))));
}

double expected_length(starpu_task* task, starpu_perfmodel_arch* arch,
                       unsigned /*implementation*/) {
    const Job& job = Job::of(task);
    if (arch->devices[0].type == STARPU_CPU_WORKER) return 1e6 * job.on_core.seconds;
    constexpr double least = 1e-9;  // StarPU takes 0 for a missing model
    return 1e6 * std::max(least, job.on_gpu.seconds - (simulated ? latency_on_gpu(job) : 0));
}

/// One StarPU codelet serves all of Inlay's: the job carries the body, the model and the name.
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
        shared.cpu_funcs[0] = shared.cuda_funcs[0] = [](void** interfaces, void* job) {
            static_cast<Job*>(job)->run(interfaces);
        };
        shared.cuda_flags[0] = STARPU_CUDA_ASYNC;
        shared.nbuffers = STARPU_VARIABLE_NBUFFERS;
        shared.can_execute = may_run;
        shared.model = &model;
        return shared;
    }();
    return &codelet;
}

/// Fills the job's estimates for the kinds of worker that can hold its operands.
void estimate(Job& job, Engine& engine) {
    const Task& task = job.task;
    std::size_t bytes = 0;
    for (auto operand = task.operands.begin(); operand != task.operands.end(); ++operand) {
        const bool counted = std::any_of(task.operands.begin(), operand, [&](const Operand& other) {
            return other.buffer == operand->buffer;
        });
        if (!counted && operand->buffer->home_node() <= 0) bytes += operand->buffer->bytes();
    }
    const auto on = [&](DeviceModel& device) {
        CodeletModel& model = device.codelet(task.name, task.cost);
        return Job::Estimate{&model, model.seconds(device.rates(), task.cost)};
    };
    if (engine.gpu_count() > 0 && task.has_gpu_body && bytes <= engine.least_gpu_memory())
        job.on_gpu = on(engine.gpu_model());
    if (engine.cpu_count() > 0 && (task.required_gpu == no_gpu || job.on_gpu.model == nullptr))
        job.on_core = on(engine.core_model());
    if (job.on_core.model == nullptr && job.on_gpu.model == nullptr) {
        require(task.has_gpu_body, "{} has no GPU body, and there are no CPU workers", task.name);
        fail(Fault::out_of_memory, "a {} task needs {} of GPU memory, and {} may be used",
             task.name, format_bytes(double(bytes)),
             format_bytes(double(engine.least_gpu_memory())));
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
        Job::clear_output(
            operand, locate(operand, starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM)),
            nullptr);
        starpu_data_release(handle);
    }
}

void attach_operands(starpu_task& target, Job& job) {
    for (std::size_t i = 0; i < job.task.operands.size(); ++i) {
        const Operand& operand = job.task.operands[i];
        const Mode mode = operand.buffer->note_access(operand.mode, operand.window);
        auto* const end = target.handles + target.nbuffers;
        const int slot = int(std::find(target.handles, end, operand.buffer->handle()) -
                             static_cast<starpu_data_handle_t*>(target.handles));
        if (slot == target.nbuffers) ++target.nbuffers;
        target.handles[slot] = operand.buffer->handle();
        target.modes[slot] =
            starpu_data_access_mode(target.modes[slot] | (mode != Mode::write ? STARPU_R : 0) |
                                    (mode != Mode::read ? STARPU_W : 0));
        job.slot[i] = slot;
    }
}

}  // namespace

void dispatch(Task task) {
    Engine& engine = Engine::current();
    auto job = std::make_unique<Job>(std::move(task));
    const std::shared_ptr<Ledger> ledger = job->task.ledger;
    try {
        estimate(*job, engine);
    } catch (const Error& error) {
        ledger->record_failure({Fault::task, error.what()});
        return write_zeros(job->task);
    }
    if (engine.recorder().recording() || engine.scheduler().has_plug_in())
        job->node = engine.recorder().link(*job, job->task.operands, *ledger);
    starpu_task* submitted = job->handle = starpu_task_create();
    submitted->cl = shared_codelet();
    submitted->name = job->task.name;
    submitted->priority = job->priority;
    submitted->flops = job->task.cost.flops;
    attach_operands(*submitted, *job);
    submitted->callback_func = finish;
    if (simulated) submitted->epilogue_callback_func = simulate_latency;
    submitted->cl_arg = submitted->callback_arg = submitted->epilogue_callback_arg = job.release();
    ledger->add({.operations = 1});
    if (const int status = starpu_task_submit(submitted); status != 0) {
        ledger->record_failure({Fault::task, fmt::format("StarPU refused a {} task: {}",
                                                         submitted->name, std::strerror(-status))});
        finish(submitted->cl_arg);
        starpu_task_destroy(submitted);
    }
}

}  // namespace inlay
