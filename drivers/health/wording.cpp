#include "drivers/health/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "drivers/common/machine.hpp"

namespace inlay::health {

using nlohmann::json;

std::string name_of_problem(const json& entry) {
    return fmt::format("N = {}, NB = {}, {} x {}", Index(entry.at("n")), Index(entry.at("nb")),
                       Index(entry.at("p")), Index(entry.at("q")));
}

std::string name_of_rank(const json& rank) {
    const std::vector<std::string> gpus = rank.at("gpu_uuids");
    return fmt::format("rank {} on {}{}", int(rank.at("rank")), std::string(rank.at("host")),
                       gpus.empty() ? "" : fmt::format(" ({})", fmt::join(gpus, ", ")));
}

std::string name_of_ranks(const std::vector<int>& ranks) {
    return (ranks.size() == 1 ? "rank " : "ranks ") + driver::list_in_ranges(ranks);
}

std::string headline(const json& verdict) {
    const std::string result = verdict.at("result");
    const Index runs = verdict.at("runs");
    std::vector<std::string> parts{
        fmt::format("{} run{}", runs, runs == 1 ? "" : "s"),
        fmt::format("{} failed the check", Index(verdict.at("failed_runs")))};
    for (const auto& [key, words] :
         {std::pair{"unchecked_runs", "not checked"}, {"too_slow_runs", "below --min-gflops"}}) {
        if (verdict.at(key) > 0) parts.push_back(fmt::format("{} {}", Index(verdict[key]), words));
    }
    const Index compared = verdict.at("compared_runs");
    parts.push_back(compared == 0 ? "none compared bit for bit"
                                  : fmt::format("{} of {} differed in their bits",
                                                Index(verdict.at("differing_runs")), compared));
    return fmt::format("{}: {}", result, fmt::join(parts, ", "));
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
    }
    int place = 0;
    for (const json& host : verdict.value("hosts", json::array())) {
        const json& ratio = host.at("relative_rate");
        lines.push_back(fmt::format(
            "{}. {}: {:.6g} Gflop/s{}", ++place, std::string(host.at("host")),
            double(host.at("gflops")),
            ratio.is_null() ? "" : fmt::format(", {:.0f}% of its peers", 100 * double(ratio))));
    }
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
    return lines;
}

}  // namespace inlay::health
