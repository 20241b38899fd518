#include "drivers/health/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "drivers/common/peers.hpp"
#include "drivers/health/parts.hpp"
#include "drivers/health/wording.hpp"

namespace inlay::health {
namespace {

using nlohmann::json;

// Halfway between healthy ranks, which differ by their places in the grid, and one slowed by 15%.
constexpr double suspect_below = 0.92;
// Shared virtual cores can be 25% slower than their neighbours for many seconds.
constexpr double suspect_at_a_glance_below = 0.7;
constexpr Index runs_beyond_a_glance = 3;
constexpr double seconds_beyond_a_glance = 60;
// The extremes of many stretches lie further apart than a part lies from its peers' median.
constexpr double unsteady_below = 0.8;
constexpr double hpls_threshold = 16;

/// Its number in the job. The first release's files list every rank, and give none.
int rank_of(const json& run, std::size_t place) {
    return run.at("ranks").at(place).value("rank", int(place));
}

/// What is wrong with the course of one problem's rates, if anything.
std::optional<std::string> loss_of_rate(const RateHistory& rates) {
    const double drift = rates.drift().value_or(0);
    const double minutes = rates.span() / 60;
    if (rates.span() >= seconds_beyond_a_glance && 1 + drift < suspect_below)
        return fmt::format("its rate fell by {:.0f}% in {:.0f} min", -100 * drift, minutes);
    if (rates.steadiness() >= unsteady_below) return {};
    return fmt::format("for a part of {:.0f} min, it ran at {:.0f}% of its best rate", minutes,
                       100 * rates.steadiness());
}

void suspect_losses(json& verdict, const json& names, const auto& rates_by_size) {
    for (const auto& [size, rates] : rates_by_size) {
        const auto loss = loss_of_rate(rates);
        if (!loss) continue;
        const auto [n, nb, p, q] = size;
        verdict["suspects"].emplace_back(names)["evidence"] = fmt::format(
            "{}, at {}", *loss, name_of_problem({{"n", n}, {"nb", nb}, {"p", p}, {"q", q}}));
    }
}

}  // namespace

Verdict::Verdict(const json& ranks)
    : odd_parts_(odd_parts(ranks)), unusable_gpus_(unusable_gpus(ranks)) {
    std::vector<driver::Reading> probes;
    for (const json& rank : ranks) {
        ranks_.push_back({rank.at("host"), name_of_rank(rank), kind_of_rank(rank)});
        const json probe = rank.value("dgemm_gflops", json());
        probes.push_back({ranks_.back().hardware, probe.is_null() ? 0 : double(probe)});
        if (!rank.at("gpus").empty() || rank.value("gpu_problems", json()).empty())
            fell_back_on_cores_ = false;
    }
    const auto relative = driver::relative_to_peers(probes);
    for (std::size_t number = 0; number < ranks_.size(); ++number)
        ranks_[number].relative_probe = relative[number];
}

std::optional<std::string> Verdict::add(const json& run) {
    ++runs_;
    const bool failed = run.at("result") == "failed";
    const bool too_slow = run.value("too_slow", false);
    solved_ += Index{run.at("n") > 0};
    failed_ += Index{failed};
    too_slow_ += Index{too_slow};
    unchecked_ += Index{run.at("result") == "unchecked"};
    excused_ += Index{!failed && run.value("residual", json()) >= hpls_threshold};

    const double time = run.value("started_after_seconds", seconds_);
    seconds_ += run.at("seconds").get<double>();
    const Size size{run.at("n"), run.at("nb"), run.at("p"), run.at("q")};
    rates_[size].add(time, run.at("gflops"));
    if (run.contains("gflops_per_watt")) efficiencies_[size].add(time, run["gflops_per_watt"]);
    for (std::size_t place = 0; place < run.at("ranks").size(); ++place) {
        if (run["ranks"][place].at("share") > 0) ranks_.at(rank_of(run, place)).worked = true;
        for (const json& reading : run["ranks"][place].value("gpus", json::array()))
            gpus_.add(reading, rank_of(run, place));
    }
    compare_ranks(run, time);
    if (run.contains("host"))
        count_for_site(run, failed || too_slow).rates[size].add(time, run["gflops"]);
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
        if (!relative[place]) continue;
        Rank& rank = ranks_[rank_of(run, place)];
        rank.relative_rate.add(time, *relative[place]);
        rank.seconds_compared += double(run["seconds"]);
    }
}

Verdict::Site& Verdict::count_for_site(const json& run, bool bad) {
    Site& site = sites_[name_of_site(run)];
    site.names = {{"name", name_of_site(run)}, {"host", run["host"]}};
    if (run.contains("gpu")) site.names["gpu"] = run["gpu"];
    site.ranks.clear();
    site.hardware.clear();
    for (std::size_t place = 0; place < run.at("ranks").size(); ++place) {
        site.ranks.push_back(rank_of(run, place));
        site.hardware.insert(ranks_.at(site.ranks.back()).hardware);
    }
    const double seconds = run.at("seconds");
    site.gigaflops += run.at("gflops").get<double>() * seconds;
    site.seconds += seconds;
    site.bad_runs += Index{bad};
    return site;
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
                 {"solved_runs", solved_},
                 {"failed_runs", failed_},
                 {"unchecked_runs", unchecked_},
                 {"too_slow_runs", too_slow_},
                 {"gpu_problems", unusable_gpus_.size()},
                 {"problems", json::array()},
                 {"suspects", unusable_gpus_}};
    for (const json& part : odd_parts_) verdict["suspects"].push_back(part);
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
    if (sites_.empty()) suspect_losses(verdict, {{"name", "the whole job"}, {"host", ""}}, rates_);
    std::set<int> compared;
    sum_up_repeats(verdict);
    sum_up_sites(verdict, compared);
    sum_up_ranks(verdict, compared);
    sum_up_gpus(verdict);
    verdict["compared_ranks"] = compared.size();
    verdict["missing"] = missing(whole, compared);
    const bool failed = failed_ > 0 || too_slow_ > 0 || verdict["differing_runs"] > 0 ||
                        count_uncorrected_errors(verdict) > 0 ||
                        (!unusable_gpus_.empty() && !fell_back_on_cores_);
    verdict["result"] = failed                         ? "failed"
                        : !verdict["missing"].empty()  ? "incomplete"
                        : !verdict["suspects"].empty() ? "suspect"
                                                       : "passed";
    return verdict;
}

std::vector<std::string> Verdict::missing(bool whole, const std::set<int>& compared) const {
    std::vector<std::string> gaps;
    if (!whole) gaps.emplace_back("a size was skipped, or the job did not reach its end");
    if (fell_back_on_cores_) gaps.emplace_back("no GPU could be used, so only cores were tested");
    if (solved_ == 0) {
        gaps.emplace_back(runs_ > 0 ? "nothing was solved, as N was 0" : "nothing was solved");
        return gaps;
    }
    if (unchecked_ > 0) {
        gaps.push_back(fmt::format("the check of {}, which a threshold of 0 or less turns off",
                                   counted(unchecked_, "run")));
    }
    if (excused_ > 0) {
        gaps.push_back(fmt::format("{} passed only as the threshold is above HPL's {}",
                                   counted(excused_, "run"), hpls_threshold));
    }
    std::map<std::string, int> peers;
    for (const Rank& rank : ranks_) ++peers[rank.hardware];
    std::vector<int> idle;
    std::vector<int> uncompared;  // one with no peer is among the odd parts, or stands beside them
    for (int number = 0; number < std::ssize(ranks_); ++number) {
        if (!ranks_[number].worked) {
            idle.push_back(number);
        } else if (!compared.contains(number) && peers[ranks_[number].hardware] > 1) {
            uncompared.push_back(number);
        }
    }
    if (!idle.empty()) gaps.push_back(name_of_ranks(idle) + " held no part of any matrix");
    if (!uncompared.empty())
        gaps.push_back("no run was long enough to compare " + name_of_ranks(uncompared));
    return gaps;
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

void Verdict::sum_up_ranks(json& verdict, std::set<int>& compared) const {
    json& relative_rates = verdict["relative_rates"] = json::array();
    std::set<std::string> hosts;
    for (int number = 0; number < std::ssize(ranks_); ++number) {
        const Rank& rank = ranks_[number];
        const RateHistory& rates = rank.relative_rate;
        hosts.insert(rank.host);
        relative_rates.push_back(rates.count() > 0 ? json(rates.median()) : json());
        if (rates.count() == 0) {
            if (!rank.relative_probe || !compared.insert(number).second) continue;
            if (*rank.relative_probe >= suspect_at_a_glance_below) continue;
            suspect_rank(verdict, number,
                         fmt::format("its DGEMM at the start ran at {:.0f}% of its peers' rate",
                                     100 * *rank.relative_probe));
            continue;
        }
        compared.insert(number);
        const bool glance =
            rates.count() < runs_beyond_a_glance && rank.seconds_compared < seconds_beyond_a_glance;
        if (rates.median() >= (glance ? suspect_at_a_glance_below : suspect_below)) continue;
        suspect_rank(
            verdict, number,
            fmt::format("while busy it ran at {:.0f}% of its peers' rate, in the median of "
                        "{} ({:.0f}% to {:.0f}%)",
                        100 * rates.median(), counted(rates.count(), "run"), 100 * rates.lowest(),
                        100 * rates.highest()));
    }
    verdict["hosts"] = hosts.size();
}

void Verdict::sum_up_gpus(json& verdict) const {
    const json gpus = gpus_.summary();
    for (const json& gpu : gpus) {
        for (const std::string& symptom : symptoms(gpu))
            suspect_rank(verdict, gpu["rank"], symptom);
    }
    verdict["gpus"] = gpus;
}

void Verdict::sum_up_sites(json& verdict, std::set<int>& compared) const {
    if (sites_.empty()) return;
    std::vector<driver::Reading> readings;
    readings.reserve(sites_.size());
    for (const auto& [name, site] : sites_)
        readings.push_back(
            {json(site.hardware).dump(), site.seconds > 0 ? site.gigaflops / site.seconds : 0});
    const auto relative = driver::relative_to_peers(readings);
    std::vector<json> ranking;
    for (const auto& [name, site] : sites_) {
        const auto ratio = relative[ranking.size()];
        json entry = site.names;
        entry["gflops"] = readings[ranking.size()].rate;
        entry["relative_rate"] = ratio ? json(*ratio) : json();
        ranking.push_back(entry);
        if (ratio) compared.insert(site.ranks.begin(), site.ranks.end());
        const auto suspect = [&, &names = site.names](const std::string& evidence) {
            verdict["suspects"].emplace_back(names)["evidence"] = evidence;
        };
        if (site.bad_runs > 0)
            suspect(fmt::format("{} of its runs failed, or were too slow", site.bad_runs));
        if (ratio.value_or(1) < suspect_below)
            suspect(fmt::format("it ran at {:.0f}% of its peers' rate", 100 * *ratio));
        suspect_losses(verdict, site.names, site.rates);
    }
    std::ranges::sort(ranking, std::greater(),
                      [](const json& site) { return double(site["gflops"]); });
    verdict["ranking"] = ranking;
}

}  // namespace inlay::health
