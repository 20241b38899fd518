#include "drivers/health/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "drivers/common/peers.hpp"
#include "drivers/health/wording.hpp"

namespace inlay::health {
namespace {

using nlohmann::json;

// Halfway between healthy ranks, which differ by their places in the grid, and one slowed by 15%.
constexpr double suspect_below = 0.92;
constexpr Index fewest_runs_to_suspect = 3;

/// Its number in the job. The first release's files list every rank, and give none.
int rank_of(const json& run, std::size_t place) {
    return run.at("ranks").at(place).value("rank", int(place));
}

}  // namespace

Verdict::Verdict(const json& ranks) {
    for (const json& rank : ranks) {
        const json hardware = rank.at("gpus").empty()
                                  ? json{rank.at("processor"), rank.at("cpu_workers")}
                                  : json{rank.at("gpus"), rank.value("gpu_sharers", 1)};
        ranks_.push_back({rank.at("host"), name_of_rank(rank), hardware.dump()});
    }
}

std::optional<std::string> Verdict::add(const json& run) {
    ++runs_;
    const bool failed = run.at("result") == "failed";
    const bool too_slow = run.value("too_slow", false);
    failed_ += Index{failed};
    too_slow_ += Index{too_slow};
    unchecked_ += Index{run.at("result") == "unchecked"};

    const double time = run.value("started_after_seconds", seconds_);
    seconds_ += run.at("seconds").get<double>();
    const Size size{run.at("n"), run.at("nb"), run.at("p"), run.at("q")};
    rates_[size].add(time, run.at("gflops"));
    if (run.contains("gflops_per_watt")) efficiencies_[size].add(time, run["gflops_per_watt"]);
    for (std::size_t place = 0; place < run.at("ranks").size(); ++place) {
        for (const json& reading : run["ranks"][place].value("gpus", json::array()))
            gpus_.add(reading, rank_of(run, place));
    }
    compare_ranks(run, time);
    if (run.contains("host")) count_for_site(run, failed || too_slow);
    if (!compare_bits(run)) return {};
    return fmt::format(
        "possible silent corruption: run {} ({}{}) left other bits than earlier ones", runs_,
        name_of_problem(run), run.contains("host") ? " on " + name_of_site(run) : "");
}

// A short run, or a small share, is mostly small tasks, whose rate says little.
void Verdict::compare_ranks(const json& run, double time) {
    constexpr double least_seconds = 0.2;
    if (run.at("seconds") < least_seconds) return;
    const json& works = run.at("ranks");
    std::map<std::string, double> largest_share;
    std::vector<driver::Reading> readings;
    for (std::size_t place = 0; place < works.size(); ++place) {
        const std::string& kind = ranks_.at(rank_of(run, place)).hardware;
        readings.push_back({kind, works[place].at("gflops_while_busy")});
        largest_share[kind] = std::max<double>(largest_share[kind], works[place].at("share"));
    }
    for (std::size_t place = 0; place < works.size(); ++place) {
        auto& [kind, rate] = readings[place];
        if (works[place].at("share") < largest_share[kind] / 2) rate = 0;
    }
    const auto relative = driver::relative_to_peers(readings);
    for (std::size_t place = 0; place < works.size(); ++place) {
        if (relative[place]) ranks_[rank_of(run, place)].relative_rate.add(time, *relative[place]);
    }
}

void Verdict::count_for_site(const json& run, bool bad) {
    Site& site = sites_[name_of_site(run)];
    site.names = {{"name", name_of_site(run)}, {"host", run["host"]}};
    if (run.contains("gpu")) site.names["gpu"] = run["gpu"];
    site.hardware.clear();
    for (std::size_t place = 0; place < run.at("ranks").size(); ++place)
        site.hardware += ranks_.at(rank_of(run, place)).hardware;
    const double seconds = run.at("seconds");
    site.gigaflops += run.at("gflops").get<double>() * seconds;
    site.seconds += seconds;
    site.bad_runs += Index{bad};
}

bool Verdict::compare_bits(const json& run) {
    Repeats::Checksums checksums;
    for (std::size_t place = 0; place < run.at("ranks").size(); ++place) {
        const json& work = run["ranks"][place];
        if (work.contains("checksum")) checksums[rank_of(run, place)] = work["checksum"];
    }
    if (checksums.empty()) return false;
    json all_that_sets_the_bits;
    for (const char* key : {"n", "panel_width", "tallest_gathered_panel", "grid_ranks",
                            "row_weights", "column_weights"})
        all_that_sets_the_bits.push_back(run.at(key));
    return repeats_[all_that_sets_the_bits.dump()].add(runs_, checksums);
}

json Verdict::summary(bool whole) const {
    json verdict{{"runs", runs_},
                 {"failed_runs", failed_},
                 {"unchecked_runs", unchecked_},
                 {"too_slow_runs", too_slow_},
                 {"problems", json::array()},
                 {"suspects", json::array()}};
    for (const auto& [size, rates] : rates_) {
        const auto [n, nb, p, q] = size;
        const auto drift = rates.drift();
        verdict["problems"].push_back({{"n", n},
                                       {"nb", nb},
                                       {"p", p},
                                       {"q", q},
                                       {"runs", rates.count()},
                                       {"lowest_gflops", rates.lowest()},
                                       {"median_gflops", rates.median()},
                                       {"highest_gflops", rates.highest()},
                                       {"drift", drift ? json(*drift) : json()}});
        if (efficiencies_.contains(size))
            verdict["problems"].back()["median_gflops_per_watt"] = efficiencies_.at(size).median();
    }
    sum_up_repeats(verdict);
    sum_up_sites(verdict);
    sum_up_ranks(verdict);
    sum_up_gpus(verdict);
    const bool failed = failed_ > 0 || too_slow_ > 0 || verdict["differing_runs"] > 0 ||
                        count_uncorrected_errors(verdict) > 0;
    verdict["result"] = failed                        ? "failed"
                        : !whole                      ? "incomplete"
                        : verdict["suspects"].empty() ? "passed"
                                                      : "suspect";
    return verdict;
}

void Verdict::sum_up_repeats(json& verdict) const {
    Index compared = 0;
    Index differing = 0;
    json& differences = verdict["differences"] = json::array();
    for (const auto& [problem, repeats] : repeats_) {
        if (repeats.runs() > 1) compared += repeats.runs();
        differing += repeats.differing_runs();
        for (const Repeats::Outcome& odd : repeats.odd_outcomes()) {
            const std::vector<int> ranks = repeats.differing_ranks(odd);
            differences.push_back(
                {{"first_run", odd.first_run}, {"runs", odd.runs}, {"ranks", ranks}});
            // An error spreads with the panels, so several ranks do not say whose it was.
            if (ranks.size() != 1) continue;
            suspect_rank(verdict, ranks.front(),
                         fmt::format("its share alone had other bits in run {}", odd.first_run));
        }
    }
    verdict["compared_runs"] = compared;
    verdict["differing_runs"] = differing;
}

void Verdict::suspect_rank(json& verdict, int number, const std::string& evidence) const {
    const Rank& rank = ranks_.at(number);
    verdict["suspects"].push_back(
        {{"rank", number}, {"host", rank.host}, {"name", rank.name}, {"evidence", evidence}});
}

void Verdict::sum_up_ranks(json& verdict) const {
    json& relative_rates = verdict["relative_rates"] = json::array();
    for (int number = 0; number < std::ssize(ranks_); ++number) {
        const RateHistory& rates = ranks_[number].relative_rate;
        relative_rates.push_back(rates.count() > 0 ? json(rates.median()) : json());
        if (rates.count() < fewest_runs_to_suspect || rates.median() >= suspect_below) continue;
        suspect_rank(
            verdict, number,
            fmt::format("while busy it ran at {:.0f}% of its peers' rate, in the median of {} "
                        "runs ({:.0f}% to {:.0f}%)",
                        100 * rates.median(), rates.count(), 100 * rates.lowest(),
                        100 * rates.highest()));
    }
}

void Verdict::sum_up_gpus(json& verdict) const {
    const json gpus = gpus_.summary();
    for (const json& gpu : gpus) {
        for (const std::string& symptom : symptoms(gpu))
            suspect_rank(verdict, gpu["rank"], symptom);
    }
    verdict["gpus"] = gpus;
}

void Verdict::sum_up_sites(json& verdict) const {
    if (sites_.empty()) return;
    std::vector<driver::Reading> readings;
    readings.reserve(sites_.size());
    for (const auto& [name, site] : sites_)
        readings.push_back({site.hardware, site.seconds > 0 ? site.gigaflops / site.seconds : 0});
    const auto relative = driver::relative_to_peers(readings);
    std::vector<json> ranking;
    for (const auto& [name, site] : sites_) {
        const auto ratio = relative[ranking.size()];
        json entry = site.names;
        entry["gflops"] = readings[ranking.size()].rate;
        entry["relative_rate"] = ratio ? json(*ratio) : json();
        ranking.push_back(entry);
        const auto suspect = [&, &names = site.names](const std::string& evidence) {
            verdict["suspects"].emplace_back(names)["evidence"] = evidence;
        };
        if (site.bad_runs > 0)
            suspect(fmt::format("{} of its runs failed, or were too slow", site.bad_runs));
        if (ratio.value_or(1) < suspect_below)
            suspect(fmt::format("it ran at {:.0f}% of its peers' rate", 100 * *ratio));
    }
    std::ranges::sort(ranking, std::greater(),
                      [](const json& site) { return double(site["gflops"]); });
    verdict["ranking"] = ranking;
}

}  // namespace inlay::health
