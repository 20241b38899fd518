#include "runtime/dispatch.hpp"

#include <starpu.h>

#include <algorithm>
#include <cstring>

#include "runtime/clock.hpp"
#include "runtime/cuda_stream.hpp"  // X_
#include "runtime/engine.hpp"
#include "runtime/error.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/workers.hpp"

namespace inlay {
namespace {

constexpr double microseconds = 1e6;  // StarPU's unit, in a second

struct Estimate {
    Correction* correction = nullptr;
    double roofline = ReadyTask::cannot;
    double seconds = ReadyTask::cannot;

    Estimate() = default;
    Estimate(DeviceModel& model, const Task& task)
        : correction(&model.correction(fmt::format("{}/{}", task.name, 8 * task.cost.real_bytes))),
          roofline(roofline_seconds(model.rates(), task.cost)),
          seconds(roofline * correction->factor()) {}
};

/// A task while StarPU has it.
struct Job {
    Task task;
    std::array<int, Task::most_operands> slot{};  // operands on one buffer share a slot
    Estimate on_core;
    Estimate on_gpu;
    int ran_on_gpu = no_gpu;
    cudaEvent_t x_a = nullptr, x_b = nullptr;
    double x_host = 0, x_host2 = 0;
    int x_worker = 0;  // X_
};

FILE* x_file = getenv("X_TRACE") ? fopen(getenv("X_TRACE"), "w") : nullptr;
cudaEvent_t x_zero;
double x_t0;  // X_
Job& job_of(const starpu_task* task) {
    return *static_cast<Job*>(task->cl_arg);
}

/// What a task that did not run should have written may still be sent to a rank that knows of no
/// failure yet. Zeros are harmless there, even as pivots.
void clear_output(const Operand& operand, const RawBlock& block, gpu::Stream* stream) {
    if (operand.mode != Mode::write) return;
    const Window stored = block.window.transposed ? block.window.flipped() : block.window;
    const std::size_t entry = operand.buffer->entry_bytes();
    if (stream != nullptr) {
        return gpu::clear(*stream, block.data, block.ld * entry, stored.rows.size() * entry,
                          stored.cols.size());
    }
    for (Index col = 0; col < stored.cols.size(); ++col) {
        std::memset(static_cast<std::byte*>(block.data) + col * block.ld * entry, 0,
                    stored.rows.size() * entry);
    }
}

void run_body(const Job& job, void** interfaces, gpu::Stream* stream) {
    const Task& task = job.task;
    std::array<RawBlock, Task::most_operands> blocks;
    for (std::size_t i = 0; i < task.operands.size(); ++i) {
        blocks[i] = RawBlock::locate(task.operands[i], interfaces[job.slot[i]]);
    }
    const auto succeeds = [&](const auto& step) {
        try {
            step();
            return true;
        } catch (const std::exception& error) {
            task.ledger->record_failure(
                {Fault::task, fmt::format("a {} task failed: {}", task.name, error.what())});
            return false;
        }
    };
    if (task.ledger->failed() || !succeeds([&] { task.body(blocks.data(), stream); })) {
        for (std::size_t i = 0; i < task.operands.size(); ++i)
            clear_output(task.operands[i], blocks[i], stream);
    }
    if (stream != nullptr) succeeds([&] { gpu::end_task(*stream); });
}

void run_on_core(void** interfaces, void* argument) {
    const Job& job = *static_cast<Job*>(argument);
    const double start = now();
    run_body(job, interfaces, nullptr);
    const double seconds = now() - start;
    if (x_file)
        fprintf(
            x_file, "%s %d %.3f %.3f 0 0 %ld %ld %g\n", job.task.name, 100 + starpu_worker_get_id(),
            1e3 * (start - x_t0), 1e3 * (start + seconds - x_t0),
            (job.task.operands.empty() ? Window{} : job.task.operands.back().window).rows.size(),
            (job.task.operands.empty() ? Window{} : job.task.operands.back().window).cols.size(),
            job.task.cost.flops);  // X_
    Engine::current().workers().core_task_ended(seconds);
    if (!job.task.ledger->failed()) job.on_core.correction->observe(seconds, job.on_core.roofline);
}

void run_on_gpu(void** interfaces, void* argument) {
    Job& job = *static_cast<Job*>(argument);
    Workers& workers = Engine::current().workers();
    job.ran_on_gpu = workers.at(starpu_worker_get_id()).gpu;
    workers.gpu_task_began(job.ran_on_gpu);
    auto x_s = workers.stream_of(starpu_worker_get_id()).handle();  // X_
    if (x_file) {
        static bool once =
            (cudaEventCreate(&x_zero), cudaEventRecord(x_zero, x_s), x_t0 = now(), true);
        (void)once;
        cudaEventCreate(&job.x_a);
        cudaEventCreate(&job.x_b);
        cudaEventRecord(job.x_a, x_s);
        job.x_host = now();
        job.x_worker = starpu_worker_get_id();
    }  // X_
    run_body(job, interfaces, &workers.stream_of(starpu_worker_get_id()));
    if (x_file) {
        cudaEventRecord(job.x_b, x_s);
        job.x_host2 = now();
    }  // X_
}

void finish(void* argument) {
    std::unique_ptr<Job> job(static_cast<Job*>(argument));
    const std::shared_ptr<Ledger> ledger = job->task.ledger;
    if (job->ran_on_gpu != no_gpu) {
        const auto alone = Engine::current().workers().gpu_task_ended(job->ran_on_gpu);
        if (alone && !ledger->failed()) {
            job->on_gpu.correction->observe(*alone, job->on_gpu.roofline);
        }
    }
    if (job->x_a) {
        float a, b;
        cudaEventSynchronize(job->x_b);
        cudaEventElapsedTime(&a, x_zero, job->x_a);
        cudaEventElapsedTime(&b, x_zero, job->x_b);
        auto w = job->task.operands.empty() ? Window{} : job->task.operands.back().window;
        fprintf(x_file, "%s %d %.3f %.3f %.3f %.3f %ld %ld %g\n", job->task.name, job->x_worker, a,
                b, 1e3 * (job->x_host - x_t0), 1e3 * (job->x_host2 - x_t0), w.rows.size(),
                w.cols.size(), job->task.cost.flops);
    }  // X_
    ledger->add_flops(job->task.cost.flops);
    job.reset();
    ledger->add({.operations = -1});
}

/// Binds StarPU's own policies, some of which consult no model: urgent tasks keep to the urgent
/// stream, and no core gets a task that would hold up the GPUs.
int may_run(unsigned worker_id, starpu_task* task, unsigned /*implementation*/) {
    constexpr double tolerable_slowdown = 50;
    const Job& job = job_of(task);
    const Worker worker = Engine::current().workers().at(int(worker_id));
    if (worker.gpu != no_gpu) {
        return int(job.on_gpu.seconds != ReadyTask::cannot &&
                   worker.urgent == job.task.priority.urgent &&
                   (job.task.required_gpu == no_gpu || job.task.required_gpu == worker.gpu));
    }
    return int(job.on_core.seconds <= tolerable_slowdown * job.on_gpu.seconds);
}

double predict(starpu_task* task, starpu_perfmodel_arch* arch, unsigned /*implementation*/) {
    const Job& job = job_of(task);
    const bool core = arch->devices[0].type == STARPU_CPU_WORKER;
    return microseconds * (core ? job.on_core : job.on_gpu).seconds;
}

/// One StarPU codelet serves all of Inlay's: the job carries the body, the model and the name.
starpu_codelet* shared_codelet() {
    static starpu_perfmodel model = [] {
        starpu_perfmodel per_kind{};
        per_kind.type = STARPU_PER_ARCH;  // some policies abort on STARPU_PER_WORKER
        per_kind.arch_cost_function = predict;
        return per_kind;
    }();
    static starpu_codelet codelet = [] {
        starpu_codelet shared{};
        shared.name = "inlay";
        shared.cpu_funcs[0] = run_on_core;
        shared.cuda_funcs[0] = run_on_gpu;
        shared.cuda_flags[0] = STARPU_CUDA_ASYNC;
        shared.nbuffers = STARPU_VARIABLE_NBUFFERS;
        shared.can_execute = may_run;
        shared.model = &model;
        return shared;
    }();
    return &codelet;
}

/// Moving an operand that is written costs every later task on it, so it outweighs inputs.
int owner_of_main_operand(const Task& task) {
    constexpr std::size_t weight_of_output = 8;
    if (task.required_gpu != no_gpu) return task.required_gpu;
    int gpu = no_gpu;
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

int push(starpu_task* task) {
    Engine& engine = Engine::current();
    const Job& job = job_of(task);
    const auto fetch_seconds = [&](int gpu) {
        return starpu_task_expected_data_transfer_time(engine.node_of(gpu), task) / microseconds;
    };
    ReadyTask ready{task, job.task.priority, no_gpu, job.on_core.seconds, job.on_gpu.seconds, 0,
                    {}};
    if (ready.on_gpu != ReadyTask::cannot) {
        ready.preferred_gpu = owner_of_main_operand(job.task);
        ready.fetch_to_host = fetch_seconds(no_gpu);
        // An output that is not fetched still has to reach the GPU that is to keep it.
        for (const Operand& operand : job.task.operands) {
            if (operand.mode != Mode::write || operand.buffer->home_node() == 0) continue;
            ready.fetch_to_host +=
                starpu_transfer_predict(0, engine.node_of(0), operand.buffer->bytes()) /
                microseconds / 2;
        }
        for (int gpu = 0; gpu < engine.gpu_count(); ++gpu) {
            ready.fetch_to_gpu.push_back(fetch_seconds(gpu));
        }
    }
    const int gpu = engine.placement().choose(ready);
    if (engine.gpu_count() > 0) {
        starpu_prefetch_task_input_on_node_prio(task, engine.node_of(gpu), task->priority);
    }
    starpu_push_task_end(task);
    engine.placement().enqueue(ready, gpu);
    return 0;
}

starpu_task* pop(unsigned /*context*/) {
    Engine& engine = Engine::current();
    if (!engine.started()) return nullptr;
    return static_cast<starpu_task*>(
        engine.placement().next_for(engine.workers().at(starpu_worker_get_id())));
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
    if (engine.cpu_count() > 0 && task.has_cpu_body) job.on_core = {engine.core_model(), task};
    if (engine.gpu_count() > 0 && task.has_gpu_body && bytes <= engine.least_gpu_memory()) {
        job.on_gpu = {engine.gpu_model(), task};
    }
    if (job.on_core.correction == nullptr && job.on_gpu.correction == nullptr) {
        require(task.has_gpu_body, "{} has no GPU body, and there are no CPU workers", task.name);
        fail(Fault::out_of_memory, "a {} task needs {} of GPU memory, and {} may be used",
             task.name, format_bytes(double(bytes)),
             format_bytes(double(engine.least_gpu_memory())));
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

RawBlock RawBlock::locate(const Operand& operand, const void* starpu_interface) {
    const auto& matrix = *static_cast<const starpu_matrix_interface*>(starpu_interface);
    const Window stored = operand.window.transposed ? operand.window.flipped() : operand.window;
    const Index offset = stored.rows.begin + stored.cols.begin * Index{matrix.ld};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return {reinterpret_cast<std::byte*>(matrix.ptr) + offset * Index(matrix.elemsize), matrix.ld,
            operand.window};
}

void dispatch(Task task) {
    auto job = std::make_unique<Job>();
    job->task = std::move(task);
    const std::shared_ptr<Ledger> ledger = job->task.ledger;
    try {
        estimate(*job, Engine::current());
    } catch (const Error& error) {
        // It still runs, as nothing, so that its outputs exist for the messages that follow.
        ledger->record_failure({Fault::task, error.what()});
        for (const Operand& operand : job->task.operands) {
            if (operand.mode == Mode::read) continue;
            operand.buffer->note_access(Mode::write, operand.window);
            starpu_data_acquire(operand.buffer->handle(), STARPU_W);
            void* interface =
                starpu_data_get_interface_on_node(operand.buffer->handle(), STARPU_MAIN_RAM);
            clear_output(operand, RawBlock::locate(operand, interface), nullptr);
            starpu_data_release(operand.buffer->handle());
        }
        return;
    }
    starpu_task* submitted = starpu_task_create();
    submitted->cl = shared_codelet();
    submitted->name = job->task.name;
    submitted->priority = job->task.priority.level;
    submitted->flops = job->task.cost.flops;
    attach_operands(*submitted, *job);
    submitted->callback_func = finish;
    submitted->cl_arg = submitted->callback_arg = job.release();
    ledger->add({.operations = 1});
    if (const int status = starpu_task_submit(submitted); status != 0) {
        ledger->record_failure({Fault::task, fmt::format("StarPU refused a {} task: {}",
                                                         submitted->name, std::strerror(-status))});
        finish(submitted->cl_arg);
        starpu_task_destroy(submitted);
    }
}

starpu_sched_policy* placement_policy() {
    static starpu_sched_policy policy = [] {
        starpu_sched_policy own{};
        own.init_sched = own.deinit_sched = [](unsigned /*context*/) {};
        own.push_task = push;
        own.pop_task = pop;
        own.prefetches = 1;
        own.policy_name = Engine::own_scheduler;
        own.policy_description = "priorities, ownership of tiles, and performance models";
        own.worker_type = STARPU_WORKER_LIST;
        return own;
    }();
    return &policy;
}

}  // namespace inlay
