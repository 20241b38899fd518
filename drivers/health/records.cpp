#include "drivers/health/records.hpp"

namespace inlay::health {

std::string ProblemSize::name() const {
    return fmt::format("N = {}, NB = {}, {} x {}", n, nb, p, q);
}

ProblemRecord ProblemRecord::of(const driver::Problem& problem) {
    const auto& [grid, rows, columns] = problem.arrangement;
    const ProblemSize size{problem.order, problem.block, grid.rows(), grid.cols()};
    return {size, problem.width, problem.tallest_gathered(), grid.ranks(), rows, columns};
}

void Run::set_check(const driver::Check& check, double threshold) {
    result = check.passes(threshold) ? "passed" : "failed";
    residual = check.scaled_residual;
    norms = {check.residual_max, check.a_infinity, check.a_one,
             check.x_max,        check.x_one,      check.b_max};
}

std::string Run::site() const {
    return host.value() + (gpu ? " (" + *gpu + ")" : "");
}

void GpuTotals::add(const GpuReading& reading) {
    const auto join = [](std::optional<Index>& total, const auto& value, auto operation) {
        if (value) total = total ? operation(*total, Index(*value)) : Index(*value);
    };
    join(lowest_mhz, reading.lowest_mhz, std::ranges::min);
    join(highest_celsius, reading.highest_celsius, std::ranges::max);
    join(corrected_errors, reading.corrected_errors, std::plus());
    join(uncorrected_errors, reading.uncorrected_errors, std::plus());
    for (const std::string& reason : reading.throttled_by) ++throttled_runs[reason];
    if (!reading.watts) return;
    const double mean = mean_watts.value_or(0);
    mean_watts = mean + (*reading.watts - mean) / ++runs_with_watts;
}

Index Verdict::uncorrected_errors() const {
    Index errors = 0;
    for (const GpuTotals& gpu : gpus) errors += gpu.uncorrected_errors.value_or(0);
    return errors;
}

void JobRecord::end_early(const Interruption& interruption) {
    status = interruption.status;
    (status == "stalled" ? stall : lost) = interruption.fault;
}

std::vector<Interruption> JobRecord::early_ends() const {
    std::vector<Interruption> all = interruptions.value_or(std::vector<Interruption>());
    if (status != "complete" && status != "running") all.push_back({status, stall ? stall : lost});
    return all;
}

void JobRecord::take_over(double seconds_done) {
    if (status == "running") status = "killed";
    interruptions = early_ends();
    if (status != "complete") interruptions->back().after_seconds = seconds_done;
    status = "running";
    stall = lost = std::nullopt;
    skipped.clear();  // they are tried again
}

}  // namespace inlay::health
