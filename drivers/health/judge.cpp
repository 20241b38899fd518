#include "drivers/health/judge.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "drivers/common/relative_rates.hpp"
#include "drivers/health/outliers.hpp"
#include "drivers/health/parts.hpp"
#include "drivers/health/wording.hpp"

namespace inlay::health {
namespace {

using driver::counted;

// Halfway between healthy ranks, which differ by their places in the grid, and one slowed by 15%.
constexpr double suspect_below = 0.92;
// Shared virtual cores can be 25% slower than their neighbours for many seconds.
constexpr double suspect_at_a_glance_below = 0.7;
constexpr Index runs_beyond_a_glance = 3;
constexpr double seconds_beyond_a_glance = 60;
// The extremes of many stretches lie further apart than a part lies from its kind's median.
constexpr double unsteady_below = 0.8;
constexpr double least_seconds_to_compare = 0.2;

constexpr const char* only_cores = "no GPU could be used, so only cores were tested";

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

/// Where noise could explain it, the machine does not pass, and yet no node is blamed.
Suspect slow_part(const Part& part, const std::string& evidence, double best_case) {
    if (best_case < 1) return {part, evidence};
    return {{part.name, ""}, evidence + ", but the rates scatter too much to blame it"};
}

void suspect_losses(Verdict& verdict, const Part& part, const auto& rates_by_size) {
    for (const auto& [size, rates] : rates_by_size) {
        if (const auto loss = loss_of_rate(rates))
            verdict.suspects.push_back({part, *loss + ", at " + size.name()});
    }
}

}  // namespace

Judge::Judge(const std::vector<RankRecord>& ranks) {
    so_far_.suspects = unusable_gpus(ranks);
    so_far_.gpu_problems = std::ssize(so_far_.suspects);
    std::ranges::copy(odd_parts(ranks), std::back_inserter(so_far_.suspects));
    std::set<std::string> nodes;
    std::vector<driver::Reading> probes;
    for (const RankRecord& rank : ranks) {
        nodes.insert(rank.host);
        probes.push_back({rank.hardware(), rank.dgemm_gflops.value_or(0)});
        if (!rank.gpus.empty() || rank.gpu_problems.empty()) fell_back_on_cores_ = false;
    }
    so_far_.hosts = std::ssize(nodes);
    const auto relative = driver::relative_rates(probes);
    for (const RankRecord& rank : ranks)
        ranks_.push_back({Part::of(rank), rank.hardware(), relative[ranks_.size()]});
}

std::optional<std::string> Judge::add(const Run& run) {
    ++so_far_.runs;
    so_far_.solved_runs += Index{run.n > 0};
    so_far_.failed_runs += Index{run.failed()};
    so_far_.too_slow_runs += Index{run.too_slow == true};
    so_far_.unchecked_runs += Index{run.result == "unchecked"};
    excused_ += Index{!run.failed() && run.residual >= hpls_threshold};

    rates_[run].add(run.started_after_seconds, run.gflops);
    if (run.gflops_per_watt)
        efficiencies_[run].add(run.started_after_seconds, *run.gflops_per_watt);
    for (const RankInRun& work : run.ranks) {
        if (work.share > 0) ranks_.at(work.rank).worked = true;
        if (!work.gpus) continue;
        for (const GpuReading& reading : *work.gpus) {
            // The first rank on a shared GPU speaks for it.
            GpuTotals& gpu =
                gpus_.emplace(reading.uuid, GpuTotals{reading.uuid, work.rank}).first->second;
            if (gpu.rank == work.rank) gpu.add(reading);
        }
    }
    compare_ranks(run);
    if (run.host) count_for_site(run);
    if (!compare_bits(run)) return {};
    return fmt::format(
        "possible silent corruption: run {} ({}{}) left other bits than earlier ones", so_far_.runs,
        run.name(), run.host ? " on " + run.site() : "");
}

// A short run, or a small share, is mostly small tasks, whose rate says little.
void Judge::compare_ranks(const Run& run) {
    if (run.seconds < least_seconds_to_compare) return;
    std::map<std::string, double> largest_share;
    for (const RankInRun& work : run.ranks) {
        double& largest = largest_share[ranks_.at(work.rank).hardware];
        largest = std::max(largest, work.share);
    }
    std::vector<driver::Reading> readings;
    for (const RankInRun& work : run.ranks) {
        const std::string& kind = ranks_[work.rank].hardware;
        readings.push_back(
            {kind, work.share < largest_share[kind] / 2 ? 0 : work.gflops_while_busy});
    }
    for (std::size_t place = 0; const auto& relative : driver::relative_rates(readings)) {
        Rank& rank = ranks_[run.ranks[place++].rank];
        if (!relative) continue;
        rank.relative_rate.add(run.started_after_seconds, *relative);
        rank.seconds_compared += run.seconds;
    }
}

void Judge::count_for_site(const Run& run) {
    Site& site = sites_[run.site()];
    site.part = {run.site(), run.host.value(), {}, run.gpu};
    for (const RankInRun& work : run.ranks)
        site.hardware[work.rank] = ranks_.at(work.rank).hardware;
    site.gigaflops += run.gflops * run.seconds;
    site.seconds += run.seconds;
    site.bad_runs += Index{run.is_bad()};
    site.rates[run].add(run.started_after_seconds, run.gflops);
}

bool Judge::compare_bits(const Run& run) {
    Repeats::Checksums checksums;
    for (const RankInRun& work : run.ranks) {
        if (work.checksum) checksums[work.rank] = *work.checksum;
    }
    const std::string all_that_sets_the_bits = fmt::format(
        "{} {} {} {} {} {}", run.n, run.panel_width, run.tallest_gathered_panel.value_or(0),
        run.grid_ranks, run.row_weights, run.column_weights);
    return !checksums.empty() && repeats_[all_that_sets_the_bits].add(so_far_.runs, checksums);
}

Verdict Judge::verdict(bool whole) const {
    Verdict verdict = so_far_;
    for (const auto& [size, rates] : rates_) {
        verdict.problems.push_back({size,
                                    rates.count(),
                                    rates.lowest(),
                                    rates.median(),
                                    rates.highest(),
                                    {rates.drift()}});
        if (efficiencies_.contains(size))
            verdict.problems.back().median_gflops_per_watt = efficiencies_.at(size).median();
    }
    if (sites_.empty()) suspect_losses(verdict, Part::whole_job(), rates_);
    std::set<int> compared;
    sum_up_repeats(verdict);
    sum_up_sites(verdict, compared);
    sum_up_ranks(verdict, compared);
    sum_up_gpus(verdict);
    verdict.compared_ranks = std::ssize(compared);
    verdict.missing = missing(whole, compared);
    conclude(verdict);
    return verdict;
}

Verdict Judge::verdict_on(const JobRecord& job) const {
    const bool whole = job.status == "complete" && job.skipped.empty();
    Verdict found = job.check ? so_far_ : verdict(whole);
    if (job.check) {
        std::ranges::copy(outliers(job.ranks, *job.check), std::back_inserter(found.suspects));
        if (!whole) found.missing.emplace_back("the check did not reach its end");
        if (fell_back_on_cores_) found.missing.emplace_back(only_cores);
    }
    for (const Interruption& end : job.early_ends()) {
        if (!end.fault) continue;
        if (end.fault->hosts.empty())
            found.suspects.push_back({Part::whole_job(), end.fault->text});
        for (const std::string& host : end.fault->hosts)
            found.suspects.push_back({Part::of_node(host), end.fault->text});
    }
    conclude(found);
    return found;
}

void Judge::conclude(Verdict& verdict) const {
    const bool failed = verdict.failed_runs > 0 || verdict.too_slow_runs > 0 ||
                        verdict.differing_runs > 0 || verdict.uncorrected_errors() > 0 ||
                        (verdict.gpu_problems > 0 && !fell_back_on_cores_);
    verdict.result = result_of(failed, !verdict.missing.empty(), !verdict.suspects.empty());
}

std::vector<std::string> Judge::missing(bool whole, const std::set<int>& compared) const {
    std::vector<std::string> gaps;
    if (!whole) gaps.emplace_back("a size was skipped, or the job did not reach its end");
    if (fell_back_on_cores_) gaps.emplace_back(only_cores);
    if (so_far_.solved_runs == 0) {
        gaps.emplace_back(so_far_.runs > 0 ? "nothing was solved, as N was 0"
                                           : "nothing was solved");
        return gaps;
    }
    if (so_far_.unchecked_runs > 0) {
        gaps.push_back(fmt::format("the check of {}, which a threshold of 0 or less turns off",
                                   counted(so_far_.unchecked_runs, "run")));
    }
    if (excused_ > 0) {
        gaps.push_back(fmt::format("{} passed only as the threshold is above HPL's {}",
                                   counted(excused_, "run"), hpls_threshold));
    }
    std::map<std::string, int> of_kind;
    for (const Rank& rank : ranks_) ++of_kind[rank.hardware];
    std::vector<int> idle;
    std::vector<int>
        uncompared;  // the only one of its kind is among the odd parts, or stands beside them
    for (int number = 0; number < std::ssize(ranks_); ++number) {
        if (!ranks_[number].worked) {
            idle.push_back(number);
        } else if (!compared.contains(number) && of_kind[ranks_[number].hardware] > 1) {
            uncompared.push_back(number);
        }
    }
    if (!idle.empty()) gaps.push_back(name_of_ranks(idle) + " held no part of any matrix");
    if (!uncompared.empty())
        gaps.push_back("no run was long enough to compare " + name_of_ranks(uncompared));
    return gaps;
}

void Judge::sum_up_repeats(Verdict& verdict) const {
    for (const auto& [problem, repeats] : repeats_) {
        if (repeats.runs() > 1) verdict.compared_runs += repeats.runs();
        verdict.differing_runs += repeats.differing_runs();
        for (const Repeats::Outcome& odd : repeats.odd_outcomes()) {
            const std::vector<int> ranks = repeats.differing_ranks(odd);
            verdict.differences.push_back({odd.first_run, odd.runs, ranks});
            // An error travels with the panels, so ranks of several nodes do not say whose it was.
            std::set<std::string> hosts;
            for (const int rank : ranks) hosts.insert(ranks_.at(rank).part.host);
            if (hosts.size() != 1) continue;
            verdict.suspects.push_back(
                {ranks.size() == 1 ? ranks_[ranks.front()].part : Part::of_node(*hosts.begin()),
                 fmt::format("its share alone had other bits in run {}", odd.first_run), true});
        }
    }
}

void Judge::sum_up_ranks(Verdict& verdict, std::set<int>& compared) const {
    for (int number = 0; number < std::ssize(ranks_); ++number) {
        const Rank& rank = ranks_[number];
        const RateHistory& rates = rank.relative_rate;
        verdict.relative_rates.emplace_back();
        if (rates.count() == 0) {
            if (!rank.relative_probe || !compared.insert(number).second) continue;
            if (*rank.relative_probe >= suspect_at_a_glance_below) continue;
            verdict.suspects.push_back(
                {rank.part, fmt::format("its DGEMM at the start ran at {:.0f}% of like ranks' rate",
                                        100 * *rank.relative_probe)});
            continue;
        }
        verdict.relative_rates.back().emplace(rates.median());
        compared.insert(number);
        const bool glance =
            rates.count() < runs_beyond_a_glance && rank.seconds_compared < seconds_beyond_a_glance;
        if (rates.median() >= (glance ? suspect_at_a_glance_below : suspect_below)) continue;
        verdict.suspects.push_back(slow_part(
            rank.part,
            fmt::format("while busy it ran at {:.0f}% of like ranks' rate, in the median of "
                        "{} ({:.0f}% to {:.0f}%)",
                        100 * rates.median(), counted(rates.count(), "run"), 100 * rates.lowest(),
                        100 * rates.highest()),
            rates.bound_on_median()));
    }
}

// A healthy card meets its power cap in HPL, so that is no symptom.
void Judge::sum_up_gpus(Verdict& verdict) const {
    for (const auto& [uuid, gpu] : gpus_) verdict.gpus.push_back(gpu);
    std::ranges::stable_sort(verdict.gpus, {}, &GpuTotals::rank);
    for (const GpuTotals& gpu : verdict.gpus) {
        const auto suspect = [&](const std::string& symptom, bool fails = false) {
            verdict.suspects.push_back(
                {ranks_.at(gpu.rank).part, "GPU " + gpu.uuid + " " + symptom, fails});
        };
        if (const Index errors = gpu.uncorrected_errors.value_or(0); errors > 0)
            suspect(fmt::format("counted uncorrected memory errors: {}", errors), true);
        if (const Index errors = gpu.corrected_errors.value_or(0); errors > 0)
            suspect(fmt::format("counted corrected memory errors: {}", errors));
        for (const char* reason : {"heat", "power brake", "hardware slowdown"}) {
            if (!gpu.throttled_runs.contains(reason)) continue;
            suspect(fmt::format("was throttled by {} in {} of its runs", reason,
                                gpu.throttled_runs.at(reason)));
        }
    }
}

void Judge::sum_up_sites(Verdict& verdict, std::set<int>& compared) const {
    if (sites_.empty()) return;
    std::vector<driver::Reading> readings;
    for (const auto& [name, site] : sites_) {
        std::multiset<std::string> kinds;
        for (const auto& [rank, kind] : site.hardware) kinds.insert(kind);
        readings.push_back(
            {fmt::to_string(kinds), site.seconds > 0 ? site.gigaflops / site.seconds : 0});
    }
    const auto relative = driver::relative_rates(readings);
    std::vector<Verdict::Site>& ranking = verdict.ranking.emplace();
    for (const auto& [name, site] : sites_) {
        const auto ratio = relative[ranking.size()];
        ranking.push_back({site.part, readings[ranking.size()].rate, {ratio}});
        const bool comparable = ratio && site.seconds >= least_seconds_to_compare;
        for (const auto& [rank, kind] : site.hardware) {
            if (comparable) compared.insert(rank);
        }
        if (site.bad_runs > 0)
            verdict.suspects.push_back(
                {site.part, fmt::format("{} of its runs failed, or were too slow", site.bad_runs),
                 true});
        if (comparable && *ratio < (site.seconds < 1 ? suspect_at_a_glance_below : suspect_below)) {
            const RateHistory& largest = site.rates.rbegin()->second;
            verdict.suspects.push_back(slow_part(
                site.part, fmt::format("it ran at {:.0f}% of like ones' rate", 100 * *ratio),
                *ratio * largest.bound_on_median() / largest.median()));
        }
        suspect_losses(verdict, site.part, site.rates);
    }
    std::ranges::sort(ranking, std::greater(), &Verdict::Site::gflops);
}

}  // namespace inlay::health
