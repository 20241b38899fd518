#include "drivers/health/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "drivers/common/machine.hpp"

namespace inlay::health {

using nlohmann::json;

std::string counted(Index count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string name_of_problem(const json& entry) {
    return fmt::format("N = {}, NB = {}, {} x {}", Index(entry.at("n")), Index(entry.at("nb")),
                       Index(entry.at("p")), Index(entry.at("q")));
}

std::string name_of_rank(const json& rank) {
    const std::vector<std::string> gpus = rank.at("gpu_uuids");
    return fmt::format("rank {} on {}{}", int(rank.at("rank")), std::string(rank.at("host")),
                       gpus.empty() ? "" : fmt::format(" ({})", fmt::join(gpus, ", ")));
}

std::string name_of_site(const json& run) {
    const std::string host = run.at("host");
    return run.contains("gpu") ? fmt::format("{} ({})", host, std::string(run["gpu"])) : host;
}

std::string name_of_ranks(const std::vector<int>& ranks) {
    return (ranks.size() == 1 ? "rank " : "ranks ") + driver::list_in_ranges(ranks);
}

std::string readings_of(const json& gpu) {
    std::vector<std::string> parts;
    for (const auto& [key, words] : {std::pair{"lowest_mhz", "at least {:.0f} MHz"},
                                     {"highest_celsius", "at most {:.0f} C"},
                                     {"mean_watts", "{:.0f} W"},
                                     {"corrected_errors", "{:.0f} corrected memory errors"},
                                     {"uncorrected_errors", "{:.0f} uncorrected"}}) {
        if (gpu.contains(key)) parts.push_back(fmt::format(fmt::runtime(words), double(gpu[key])));
    }
    for (const auto& reason : gpu.at("throttled_runs").items())
        parts.push_back(
            fmt::format("throttled by {} in {} runs", reason.key(), Index(reason.value())));
    return fmt::format("{}", fmt::join(parts, ", "));
}

Index count_uncorrected_errors(const json& verdict) {
    Index errors = 0;
    for (const json& gpu : verdict.at("gpus")) errors += gpu.value("uncorrected_errors", Index{0});
    return errors;
}

std::string headline(const json& verdict) {
    const std::string result = verdict.at("result");
    std::vector<std::string> parts{
        counted(verdict.at("runs"), "run"),
        fmt::format("{} failed the check", Index(verdict.at("failed_runs")))};
    for (const auto& [key, words] :
         {std::pair{"unchecked_runs", "not checked"}, {"too_slow_runs", "below --min-gflops"}}) {
        if (verdict.at(key) > 0) parts.push_back(fmt::format("{} {}", Index(verdict[key]), words));
    }
    const Index compared = verdict.at("compared_runs");
    parts.push_back(compared == 0 ? "none compared bit for bit"
                                  : fmt::format("{} of {} differed in their bits",
                                                Index(verdict.at("differing_runs")), compared));
    if (const Index errors = count_uncorrected_errors(verdict); errors > 0)
        parts.push_back(fmt::format("uncorrected errors in GPU memory: {}", errors));
    if (const Index faults = verdict.at("gpu_problems"); faults > 0)
        parts.push_back(counted(faults, "GPU problem"));
    if (const std::size_t suspects = verdict.at("suspects").size(); suspects > 0)
        parts.push_back(counted(Index(suspects), "finding"));

    const auto ranks = Index(verdict.at("relative_rates").size());
    const Index with_peers = verdict.at("compared_ranks");
    const std::string comparison =
        ranks == 1 ? "with one rank, nothing was compared"
        : verdict.at("hosts") == 1
            ? fmt::format("with one host, nothing was compared but {} of its {} ranks", with_peers,
                          ranks)
            : fmt::format("{} of {} ranks were compared", with_peers, ranks);
    return fmt::format("{}: {}; {}", result, fmt::join(parts, ", "), comparison);
}

std::vector<std::string> rate_lines(const json& verdict) {
    std::vector<std::string> lines;
    for (const json& problem : verdict.at("problems")) {
        const json& drift = problem.at("drift");
        lines.push_back(fmt::format(
            "{}: lowest {:.6g}, median {:.6g}, highest {:.6g} Gflop/s{}", name_of_problem(problem),
            double(problem.at("lowest_gflops")), double(problem.at("median_gflops")),
            double(problem.at("highest_gflops")),
            drift.is_null() ? "" : fmt::format("; drift {:+.1f}%", 100 * double(drift))));
        if (problem.contains("median_gflops_per_watt"))
            lines.back() +=
                fmt::format("; {:.1f} for each watt", double(problem["median_gflops_per_watt"]));
    }
    int place = 0;
    for (const json& site : verdict.value("ranking", json::array())) {
        const json& ratio = site.at("relative_rate");
        lines.push_back(fmt::format(
            "{}. {}: {:.6g} Gflop/s{}", ++place, std::string(site.at("name")),
            double(site.at("gflops")),
            ratio.is_null() ? "" : fmt::format(", {:.0f}% of its peers", 100 * double(ratio))));
    }
    for (const json& gpu : verdict.at("gpus"))
        lines.push_back(fmt::format("GPU {} of rank {}: {}", std::string(gpu.at("uuid")),
                                    int(gpu.at("rank")), readings_of(gpu)));
    return lines;
}

std::vector<std::string> findings(const json& verdict) {
    std::vector<std::string> lines;
    for (const json& difference : verdict.at("differences")) {
        const Index more = Index(difference.at("runs")) - 1;
        lines.push_back(fmt::format(
            "possible silent corruption: run {}{} left other bits than the rest, on {}",
            Index(difference.at("first_run")), more > 0 ? fmt::format(" and {} more", more) : "",
            name_of_ranks(difference.at("ranks"))));
    }
    for (const json& suspect : verdict.at("suspects")) {
        lines.push_back(fmt::format("suspect: {}: {}", std::string(suspect.at("name")),
                                    std::string(suspect.at("evidence"))));
    }
    for (const std::string missing : verdict.at("missing")) lines.push_back("missing: " + missing);
    return lines;
}

}  // namespace inlay::health
