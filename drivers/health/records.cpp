#include "drivers/health/records.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

namespace inlay::health {
namespace {

/// The first release's files lack these keys, and later ones' verdicts lack others.
void bring_up_to_date(nlohmann::json& file) {
    file.erase("verdict");
    for (nlohmann::json& rank : file.at("ranks")) rank.emplace("gpu_sharers", 1);
    double solved = 0;
    for (nlohmann::json& run : file.at("runs")) {
        run.emplace("started_after_seconds", solved);
        if (run.contains("seconds") && run["seconds"].is_number()) solved += double(run["seconds"]);
        for (int place = 0; nlohmann::json & work : run.at("ranks")) work.emplace("rank", place++);
    }
}

/// A value that means nothing must not count as a pass.
void check_runs(const JobRecord& job) {
    require(!job.ranks.empty(), "it has no ranks");
    for (const Run& run : job.runs) {
        require(run.failed() || run.result == "passed" || run.result == "unchecked",
                "a run's result is '{}'", run.result);
        require(run.seconds >= 0 && run.gflops >= 0, "a run has no time or no rate");
        for (const RankInRun& work : run.ranks)
            require(work.rank >= 0 && work.rank < std::ssize(job.ranks),
                    "a run has rank {}, which is not among the ranks", work.rank);
    }
}

}  // namespace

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

JobRecord read_result_file(const std::string& path) {
    std::ifstream text(path);
    if (!text) fail(Fault::io, "cannot read {}: {}", path, std::strerror(errno));
    try {
        nlohmann::json file = nlohmann::json::parse(text);
        require(file.at("format") == 1, "it has format {}, and this release reads format 1",
                file["format"].dump());
        require(file.at("status") != "planned", "it is a dry run's plan, and holds no runs");
        bring_up_to_date(file);
        JobRecord job = file;
        check_runs(job);
        return job;
    } catch (const std::exception& error) {
        fail(Fault::io, "{} is not a result file of inlay-hpl: {:.200}", path, error.what());
    }
}

}  // namespace inlay::health
