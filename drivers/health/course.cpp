#include "drivers/health/course.hpp"

namespace inlay::health {

void Span::add(std::optional<double> number) {
    if (!number || !std::isfinite(*number)) return;
    least = std::min(least, *number);
    most = std::max(most, *number);
}

void Span::add(const Span& other) {
    add(other.least);
    add(other.most);
}

void Course::add(const Run& run) {
    if (!run.failed() && (!best_run_ || run.gflops > best_run_->gflops)) best_run_ = run;
    seconds_ = std::max(seconds_, run.end());
    constexpr double most_slots = 400;
    while (seconds_ > most_slots * seconds_in_slot_) {
        seconds_in_slot_ *= 2;
        for (const auto& [slot, stretch] : std::exchange(by_slot_, {})) merge(stretch);
    }
    Stretch own{run, run.is_bad()};
    own.time.add(run.end());
    own.gflops.add(run.gflops);
    own.residual.add(run.residual);
    for (const RankInRun& work : run.ranks) {
        if (!work.gpus) continue;
        for (const GpuReading& gpu : *work.gpus) {
            own.watts.add(gpu.watts);
            own.celsius.add(gpu.highest_celsius);
        }
    }
    merge(own);
}

void Course::merge(const Stretch& stretch) {
    const auto slot = Index(stretch.time.least / seconds_in_slot_);
    Stretch& all =
        by_slot_.try_emplace({slot, stretch.problem, stretch.bad}, stretch).first->second;
    for (Span Stretch::*span :
         {&Stretch::time, &Stretch::gflops, &Stretch::residual, &Stretch::watts, &Stretch::celsius})
        (all.*span).add(stretch.*span);
}

Span Course::over_all(Span Stretch::*reading) const {
    Span all;
    for (const auto& [slot, stretch] : by_slot_) all.add(stretch.*reading);
    return all;
}

std::vector<Course::Stretch> Course::stretches() const {
    std::vector<Stretch> all;
    all.reserve(by_slot_.size());
    for (const auto& [slot, stretch] : by_slot_) all.push_back(stretch);
    return all;
}

}  // namespace inlay::health
