#include "simulator/simulated_task.hpp"

#include <algorithm>

#include "runtime/base/error.hpp"

namespace inlay::simulator {

SimulatedTask::SimulatedTask(inlay::Task submitted, const ModelledWorkers& workers,
                             Memories& memories, const driver::MachineDescription& machine,
                             double noise)
    : ModelledTask(std::move(submitted), workers),
      memories_(memories),
      machine_(machine),
      given_(task.body.target<GivenTimes>()),
      noise_(noise) {
    size_crew();
    std::size_t room = memories.capacity(no_gpu);
    for (const auto& gpu : machine.gpus) room = std::min(room, gpu.memory);
    estimate(room);
    if (given_ == nullptr) {
        task.body = {};  // it may hold long lists
    } else {
        const auto replace = [&](Estimate& estimate, std::optional<double> given,
                                 sched::Memory gpu) {
            if (estimate.model != nullptr && given) estimate.seconds = *given / speed_of(gpu);
        };
        require(given_->on_core || !given_->on_gpu || on_core.model == nullptr,
                "a {} task has a time only for a GPU, and no GPU can run it", kind);
        replace(on_core, given_->on_core, sched::host);
        replace(on_gpu, given_->on_gpu, 0);
        for (int gpu = 1; Estimate & other : on_other_gpus) replace(other, given_->on_gpu, gpu++);
    }
    claim.priority = priority;
    for (const auto& [buffer, window, mode] : task.operands)
        use(buffer, buffer->note_access(mode, window));
}

double SimulatedTask::speed_of(sched::Memory gpu) const {
    return gpu ? machine_.gpus[*gpu].speed : machine_.cores.speed;
}

// As on hardware, a core is charged for an output that a GPU will want.
double SimulatedTask::transfer_seconds(int worker) const {
    const sched::Memory target = worker_at(worker).gpu;
    const int to = target.value_or(no_gpu);
    double total = 0;
    for (const auto& [data, mode] : operands()) {
        const auto seconds = [bytes = double(data->bytes()), this](int from, int into) {
            return Links::latency + bytes / memories_.link_rate(from, into);
        };
        if (mode == Mode::write) {
            if (!target && memories_.gpu_count() > 0) total += seconds(no_gpu, 0) / 2;
        } else if (!data->valid_in(target) && !data->on_its_way_to(target)) {
            if (const auto from = memories_.source(Datum::of(data), to))
                total += seconds(*from, to);
        }
    }
    return total;
}

void SimulatedTask::prefetch_when_idle(int worker, const sched::Data* only) {
    for (const auto& [data, mode] : operands()) {
        if (mode != Mode::write && (only == nullptr || only == data))
            memories_.prefetch(Datum::of(data), worker_at(worker).gpu.value_or(no_gpu), priority);
    }
}

void SimulatedTask::fetch_and_keep(int worker) {
    memories_.reserve(claim, worker_at(worker).gpu.value_or(no_gpu));
}

bool SimulatedTask::is_replayed() const {
    return given_ != nullptr && !given_->measured_on.empty() &&
           given_->measured_on == workers_.model_of(worker_at(worker_).gpu).identity();
}

Phases SimulatedTask::phases() const {
    const sched::Memory gpu = worker_at(worker_).gpu;
    const auto [model, seconds] = estimate_on(gpu);
    Phases phases{.work = seconds};
    if (is_replayed()) {
        phases = given_->measured;
        phases.work /= speed_of(gpu);
    } else if (gpu && (given_ == nullptr || !given_->on_gpu)) {
        const double launch = model->latency(workers_.model_of(gpu).rates(), {});
        phases = {launch, std::max(0.0, latency_on(*gpu) - launch), seconds - latency_on(*gpu)};
    }
    return {noise_ * phases.launch, noise_ * phases.latency, noise_ * phases.work};
}

void SimulatedTask::note_ready(double now) {
    stage_ = Stage::ready;
    ready_at_ = now;
    if (!workers_.recorder.recording()) return;
    for (const auto& [data, mode] : operands()) {
        sched::Memory& found = found_in_.emplace_back();
        for (int gpu = 0; gpu < memories_.gpu_count(); ++gpu) {
            if (data->valid_in(gpu)) found = gpu;
        }
    }
}

void SimulatedTask::note_taken(int worker, double now) {
    stage_ = Stage::taken;
    worker_ = worker;
    taken_at_ = now;
}

Timeline::Run SimulatedTask::ended(double now) {
    end_ = now;
    Timeline::Run run = described();
    run.quickest *= noise_;
    for (double& seconds : run.occupancy) seconds *= noise_;
    for (std::size_t slot = 0; run.work && slot < found_in_.size(); ++slot)
        run.work->uses[slot].found_in = found_in_[slot];
    return run;
}

}  // namespace inlay::simulator
