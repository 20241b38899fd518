#include "runtime/starpu/modelled_task.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/error.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay {

int ModelledWorkers::checked(int worker) const {
    require(worker >= 0 && worker < std::ssize(places), "there is no worker {}", worker);
    return worker;
}

void ModelledWorkers::name_in(Timeline& timeline) const {
    std::map<sched::Memory, int> counts;
    for (const auto& [gpu, urgent] : places) {
        std::string name = gpu ? memory_name(*gpu) : fmt::format("core {}", counts[gpu]++);
        timeline.devices.push_back(name);
        if (gpu && have_urgent_streams)
            name += urgent ? " urgent" : fmt::format(" bulk {}", counts[gpu]++);
        timeline.workers.push_back(name);
    }
}

ModelledTask::ModelledTask(inlay::Task submitted, const ModelledWorkers& workers)
    : task(std::move(submitted)), workers_(workers) {
    kind = task.name;
    priority = task.priority.level;
    urgent = task.priority.urgent;
    for (const Operand& operand : task.operands) {
        if (operand.mode != Mode::read) std::tie(tile_row, tile_col) = operand.buffer->place;
    }
}

// The size follows from the cost and not from a model, so that every run rounds alike.
void ModelledTask::size_crew() {
    constexpr double least_work = 2e7;  // about a millisecond of a core's flops
    constexpr double flops_for_a_byte = 4;
    int& members = task.priority.cores;
    members = int(std::min<double>(
        members, (task.cost.flops + flops_for_a_byte * task.cost.bytes) / least_work));
    if (members <= 1) return;
    task.in_crew = true;
    task.cost.flops /= members;
    task.cost.bytes /= members;
}

Task ModelledTask::helper(detail::Body body) const {
    return {.name = task.name,
            .body = std::move(body),
            .operands = {},
            .cost = task.cost,
            .priority = {task.priority.level},
            .sequence = task.sequence,
            .team = {},
            .in_crew = true};
}

void ModelledTask::estimate(std::size_t gpu_room) {
    std::size_t bytes = 0;
    for (auto operand = task.operands.begin(); operand != task.operands.end(); ++operand) {
        const bool counted = std::any_of(task.operands.begin(), operand, [&](const Operand& other) {
            return other.buffer == operand->buffer;
        });
        if (!counted && !operand->buffer->at_home_on_gpu()) bytes += operand->buffer->bytes();
    }
    const auto on = [&](DeviceModel& device) {
        CodeletModel& model = device.codelet(task.name, task.cost);
        return Estimate{&model, model.seconds(device.rates(), task.cost)};
    };
    if (!workers_.gpu_models.empty() && task.has_gpu_body && bytes <= gpu_room) {
        on_gpu = on(*workers_.gpu_models.front());
        for (const auto& model : workers_.gpu_models.subspan(1))
            on_other_gpus.push_back(on(*model));
    }
    if (workers_.cpu_count > 0 && (task.placement.cores || on_gpu.model == nullptr))
        on_core = on(workers_.core_model);
    if (on_core.model == nullptr && on_gpu.model == nullptr) {
        require(task.has_gpu_body, "{} has no GPU body, and there are no CPU workers", task.name);
        fail(Fault::out_of_memory, "a {} task needs {} of GPU memory, and {} may be used",
             task.name, format_bytes(double(bytes)), format_bytes(double(gpu_room)));
    }
}

void ModelledTask::link() {
    std::vector<std::pair<LastUsers*, Mode>> accesses;
    accesses.reserve(task.operands.size());
    for (const Operand& operand : task.operands)
        accesses.emplace_back(&operand.buffer->users, operand.mode);
    node = workers_.recorder.link(*this, accesses, *task.sequence);
}

std::vector<sched::Summary> ModelledTask::successors() const {
    return node ? workers_.recorder.successors(*node) : std::vector<sched::Summary>{};
}

bool ModelledTask::can_run(int worker) const {
    const sched::Worker& place = worker_at(worker);
    if (reserved_for_ != nullptr && reserved_for_->gpu != place.gpu) return false;
    if (!place.gpu) return on_core.model != nullptr;
    return on_gpu.model != nullptr && place.urgent == (urgent && workers_.have_urgent_streams) &&
           task.placement.only_gpu.value_or(*place.gpu) == place.gpu;
}

const ModelledTask::Estimate& ModelledTask::estimate_on(sched::Memory gpu) const {
    if (!gpu) return on_core;
    return *gpu == 0 || on_other_gpus.empty() ? on_gpu : on_other_gpus[*gpu - 1];
}

double ModelledTask::seconds(int worker) const {
    return estimate_on(worker_at(worker).gpu).seconds;
}

double ModelledTask::latency_on(int gpu) const {
    const auto [model, all] = estimate_on(gpu);
    if (model == nullptr) return 0;
    return std::min(all, model->latency(workers_.model_of(gpu).rates(), task.cost));
}

std::optional<int> ModelledTask::home_gpu() const {
    return task.placement.only_gpu ? task.placement.only_gpu : home_gpu_of(task.operands);
}

std::span<const Index> ModelledTask::predecessors() const {
    return node->predecessors;
}

// A task's own prefetch holds the copies until the task runs there, and StarPU after 1.4.12 aborts
// if it never does. So a task that could still go elsewhere gets the kind that holds nothing.
void ModelledTask::prefetch(int worker) {
    if (stage_ != Stage::ready || !can_run(worker) || std::exchange(prefetched_, true)) return;
    const auto elsewhere = [&](const sched::Worker& other) {
        return other.gpu && other.gpu != worker_at(worker).gpu;
    };
    const bool only_there =
        worker_at(worker).gpu
            ? on_core.model == nullptr &&
                  (task.placement.only_gpu || std::ranges::none_of(workers_.places, elsewhere))
            : on_gpu.model == nullptr;
    only_there ? reserve(worker) : prefetch_when_idle(worker, nullptr);
}

void ModelledTask::prefetch_operand(const sched::Data& data, int worker) {
    require(std::ranges::count(operands(), &data, &sched::Use::data) > 0,
            "the data to prefetch is no operand of the {} task", kind);
    const bool to_host = !worker_at(worker).gpu;  // from where it may go on to the GPUs
    if (stage_ == Stage::ready && (to_host || can_run(worker))) prefetch_when_idle(worker, &data);
}

void ModelledTask::reserve(int worker) {
    if (stage_ != Stage::ready || reserved_for_ != nullptr || !can_run(worker)) return;
    reserved_for_ = &worker_at(worker);
    prefetched_ = true;
    if (!workers_.gpu_models.empty()) fetch_and_keep(worker);
}

Timeline::Run ModelledTask::described() const {
    Timeline::Run run{.worker = worker_,
                      .ready = ready_at_,
                      .taken = taken_at_,
                      .start = start_,
                      .end = end_,
                      .flops = task.cost.flops,
                      .predicted = seconds(worker_),
                      .quickest = on_core.seconds,
                      .occupancy = {on_core.seconds}};
    for (int gpu = 0; gpu < std::ssize(workers_.gpu_models); ++gpu) {
        const double there = estimate_on(gpu).seconds;
        run.quickest = std::min(run.quickest, there);
        run.occupancy.push_back(there - latency_on(gpu));
    }
    if (task.in_crew && !leads_crew()) return run;
    Work& work = run.work.emplace(Work{task.cost, task.has_gpu_body, priority, urgent, {}});
    work.may_use_cores = task.placement.cores;
    if (leads_crew()) {
        work.cores = task.priority.cores;
        work.cost.flops *= work.cores;
        work.cost.bytes *= work.cores;
    }
    for (const auto& [data, mode] : operands())
        work.uses.push_back(
            {data->id(), data->bytes(), static_cast<const Buffer*>(data)->place, mode});
    return run;
}

}  // namespace inlay
