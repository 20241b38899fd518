#include "drivers/health/wording.hpp"

#include <fmt/ranges.h>

namespace inlay::health {

using driver::counted;

std::string name_of_ranks(const std::vector<int>& ranks) {
    return (ranks.size() == 1 ? "rank " : "ranks ") + driver::list_in_ranges(ranks);
}

std::string format_duration(double seconds) {
    if (std::isnan(seconds) || seconds < 59.95 || seconds > 1e15)
        return fmt::format("{:.3g} s", seconds);
    const auto in_two_units = [&](const char* large, Index ratio, const char* small, double unit) {
        const Index count = std::llround(seconds / unit);
        return fmt::format("{} {}{}", count / ratio, large,
                           count % ratio == 0 ? "" : fmt::format(" {} {}", count % ratio, small));
    };
    if (seconds < 3599.5) return in_two_units("min", 60, "s", 1);
    if (seconds < 48 * 3600) return in_two_units("h", 60, "min", 60);
    return in_two_units("d", 24, "h", 3600);
}

std::string format_rate(double rate, const char* unit) {
    for (const char* prefix : {"", "k", "M", "G", "T", "P"}) {
        if (rate < 1000) return fmt::format("{:.4g} {}{}", rate, prefix, unit);
        rate /= 1000;
    }
    return fmt::format("{:.4g} E{}", rate, unit);
}

std::string readings_of(const GpuTotals& gpu) {
    std::vector<std::string> parts;
    const auto add = [&](const char* words, const auto& reading) {
        if (reading) parts.push_back(fmt::format(fmt::runtime(words), *reading));
    };
    add("at least {} MHz", gpu.lowest_mhz);
    add("at most {} C", gpu.highest_celsius);
    add("{:.0f} W", gpu.mean_watts);
    add("{} corrected memory errors", gpu.corrected_errors);
    add("{} uncorrected", gpu.uncorrected_errors);
    for (const auto& [reason, runs] : gpu.throttled_runs)
        parts.push_back(fmt::format("throttled by {} in {} runs", reason, runs));
    return fmt::format("{}", fmt::join(parts, ", "));
}

const char* result_of(bool failed, bool incomplete, bool suspect) {
    return failed ? "failed" : incomplete ? "incomplete" : suspect ? "suspect" : "passed";
}

std::string headline(const Verdict& verdict) {
    std::string text = fmt::format("{}: {}, {} failed the check", verdict.result,
                                   counted(verdict.runs, "run"), verdict.failed_runs);
    if (verdict.unchecked_runs > 0) text += fmt::format(", {} not checked", verdict.unchecked_runs);
    if (verdict.too_slow_runs > 0)
        text += fmt::format(", {} below --min-gflops", verdict.too_slow_runs);
    text += verdict.compared_runs == 0 ? ", none compared bit for bit"
                                       : fmt::format(", {} of {} differed in their bits",
                                                     verdict.differing_runs, verdict.compared_runs);
    if (const Index errors = verdict.uncorrected_errors(); errors > 0)
        text += fmt::format(", uncorrected errors in GPU memory: {}", errors);
    if (verdict.gpu_problems > 0) text += ", " + counted(verdict.gpu_problems, "GPU problem");
    if (!verdict.suspects.empty()) text += ", " + counted(std::ssize(verdict.suspects), "finding");

    const std::size_t ranks = verdict.relative_rates.size();
    if (ranks == 1) return text + "; with one rank, nothing was compared";
    if (verdict.hosts > 1)
        return fmt::format("{}; {} of {} ranks were compared", text, verdict.compared_ranks, ranks);
    return fmt::format("{}; {} of {} ranks were compared, and no other node", text,
                       verdict.compared_ranks, ranks);
}

std::string headline(const JobRecord& job) {
    const Verdict& verdict = job.verdict.value();
    if (!job.check) return headline(verdict);
    return fmt::format("{}: {} measured, {}", verdict.result,
                       counted(std::ssize(*job.check), "rank"),
                       counted(std::ssize(verdict.suspects), "finding"));
}

std::vector<std::string> rate_lines(const Verdict& verdict) {
    std::vector<std::string> lines;
    for (const Verdict::Rates& rates : verdict.problems) {
        std::string& line = lines.emplace_back(
            fmt::format("{}: lowest {:.6g}, median {:.6g}, highest {:.6g} Gflop/s", rates.name(),
                        rates.lowest_gflops, rates.median_gflops, rates.highest_gflops));
        if (rates.drift) line += fmt::format("; drift {:+.1f}%", 100 * *rates.drift);
        if (rates.median_gflops_per_watt)
            line += fmt::format("; {:.1f} for each watt", *rates.median_gflops_per_watt);
    }
    for (int place = 0;
         const Verdict::Site& site : verdict.ranking.value_or(std::vector<Verdict::Site>())) {
        lines.push_back(fmt::format("{}. {}: {:.6g} Gflop/s", ++place, site.name, site.gflops));
        if (site.relative_rate)
            lines.back() += fmt::format(", {:.0f}% of like ones", 100 * *site.relative_rate);
    }
    for (const GpuTotals& gpu : verdict.gpus)
        lines.push_back(fmt::format("GPU {} of rank {}: {}", gpu.uuid, gpu.rank, readings_of(gpu)));
    return lines;
}

std::vector<std::string> faults_of_runs(const Verdict& verdict) {
    std::vector<std::string> lines;
    if (verdict.failed_runs > 0)
        lines.push_back(counted(verdict.failed_runs, "run") + " failed HPL's check");
    if (verdict.too_slow_runs > 0)
        lines.push_back(counted(verdict.too_slow_runs, "run") + " fell below --min-gflops");
    for (const auto& [first_run, runs, ranks] : verdict.differences) {
        lines.push_back(fmt::format(
            "possible silent corruption: run {}{} left other bits than the rest, on {}", first_run,
            runs > 1 ? fmt::format(" and {} more", runs - 1) : "", name_of_ranks(ranks)));
    }
    return lines;
}

std::vector<std::string> findings(const Verdict& verdict) {
    std::vector<std::string> lines = faults_of_runs(verdict);
    for (const Suspect& suspect : verdict.suspects)
        lines.push_back(fmt::format("suspect: {}: {}", suspect.name, suspect.evidence));
    for (const std::string& missing : verdict.missing) lines.push_back("missing: " + missing);
    return lines;
}

}  // namespace inlay::health
