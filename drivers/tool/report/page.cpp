#include "drivers/tool/report/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "drivers/health/wording.hpp"
#include "drivers/tool/report/charts.hpp"
#include "drivers/tool/report/html.hpp"
#include "drivers/tool/report/top500.hpp"
#include "drivers/tool/report/verdict_sections.hpp"
#include "perfmodels/atomic_file.hpp"

namespace inlay::report {
namespace {

using acceptance::Expectations;
using health::RankRecord;
using health::Summary;
using health::Verdict;
using Stretch = health::Course::Stretch;

std::string rate_text(std::optional<double> gflops) {
    return gflops ? fmt::format("{:.{}f}", *gflops, *gflops < 1000 ? 2 : 0) : "";
}

std::string change_text(double share) {
    return fmt::format("{:+.1f}%", 100 * share);
}

/// What the runs of the whole machine are set beside, in flop/s.
struct Yardsticks {
    std::optional<double> required{}, peak{}, dgemm{};
};

Yardsticks yardsticks_for(const Summary& step, const std::vector<Summary>& steps,
                          const Expectations& expected) {
    Yardsticks found;
    if (step.job.min_gflops) found.required = 1e9 * *step.job.min_gflops;
    if (step.verdict().ranking || step.job.benchmark != "HPL") return found;
    if (expected.floors.contains("hpl"))
        found.required = std::max(found.required.value_or(0), expected.floors.at("hpl"));
    if (expected.peak) found.peak = *expected.peak * double(step.verdict().hosts);
    for (const Summary& other : steps) {
        if (!other.job.check || other.job.check->size() != step.job.ranks.size()) continue;
        found.dgemm = 0;
        for (const health::RankRates& rates : *other.job.check) *found.dgemm += rates.dgemm;
    }
    return found;
}

std::string share_of_peak(const Summary& step, const Yardsticks& yardsticks) {
    if (!step.course.best_run() || step.verdict().ranking || step.job.benchmark != "HPL") return "";
    const double best = 1e9 * step.course.best_run()->gflops;
    const auto share_of = [&](double whole, const char* name) {
        return fmt::format(" That is {:.1f}% of {}, {}.", 100 * best / whole, name,
                           health::format_rate(whole, "flop/s"));
    };
    std::string text = fmt::format("The best run reached {}.", health::format_rate(best, "flop/s"));
    if (yardsticks.peak) text += share_of(*yardsticks.peak, "the peak");
    if (yardsticks.dgemm > 0) text += share_of(*yardsticks.dgemm, "the check's DGEMM on all ranks");
    if (!yardsticks.peak) text += " Its share of the peak is not known, as no --expect gave one.";
    return element("p", text);
}

std::string rates_section(const Summary& step, const Yardsticks& yardsticks) {
    Words rows;
    for (const Verdict::Rates& rates : step.verdict().problems) {
        rows.push_back(
            row({rates.name(), std::to_string(rates.runs), rate_text(rates.lowest_gflops),
                 rate_text(rates.median_gflops), rate_text(rates.highest_gflops),
                 rates.drift ? change_text(*rates.drift) : "",
                 rate_text(rates.median_gflops_per_watt)}));
    }
    if (rows.empty()) return "";
    const auto required =
        yardsticks.required ? std::optional(*yardsticks.required / 1e9) : std::nullopt;
    const health::Span residuals = step.course.over_all(&Stretch::residual);
    const std::string check =
        residuals.empty()
            ? "No run has a residual."
            : fmt::format("The scaled residuals lie from {:.3g} to {:.3g}, and must be below {}.",
                          residuals.least, residuals.most, step.job.threshold);
    return section(
        "Rates and residuals in " + step.name,
        chart_rates(step.course, required) + chart_residuals(step.course, step.job.threshold) +
            table({"Problem", "Runs", "Lowest Gflop/s", "Median", "Highest", "Drift",
                   "For each watt"},
                  rows) +
            share_of_peak(step, yardsticks) +
            element("p", fmt::format("{} {} failed the check.", check,
                                     driver::counted(step.verdict().failed_runs, "run"))));
}

/// The row of a part that is compared with like ones. Suspects come first, and then the slowest.
class PartsTable {
public:
    explicit PartsTable(const Verdict& verdict) {
        for (const health::Suspect& suspect : verdict.suspects) suspects_.insert(suspect.name);
    }
    /// The first cell is the part's name.
    void add(const Words& cells, std::optional<double> relative) {
        const bool suspect = suspects_.contains(cells.front());
        rows_.emplace(
            std::pair(!suspect, relative.value_or(0)),
            row(cells, relative ? chart_relative_rate(*relative, suspect) : "not compared"));
    }
    [[nodiscard]] std::string finished(const Words& headings) const {
        return table(headings, rows_);
    }

private:
    std::set<std::string> suspects_;
    Rows<std::pair<bool, double>> rows_;
};

std::string ranking_section(const Summary& step) {
    const Verdict& verdict = step.verdict();
    if (!verdict.ranking) return "";
    PartsTable sites(verdict);
    for (const Verdict::Site& site : *verdict.ranking)
        sites.add({site.name, rate_text(site.gflops)}, site.relative_rate);
    return section(
        fmt::format("Each {} alone, from the worst", verdict.ranking->front().gpu ? "GPU" : "node"),
        sites.finished({"Where", "Gflop/s", "Beside like ones"}));
}

std::string gpus_section(const Summary& step) {
    Rows<Index> rows;
    for (const health::GpuTotals& gpu : step.verdict().gpus)
        rows.emplace(-gpu.highest_celsius.value_or(0),
                     row({step.job.ranks[gpu.rank].host, gpu.uuid, health::readings_of(gpu)}));
    return section("GPUs, from the hottest",
                   chart_gpus(step.course, &Stretch::watts, "Watts") +
                       chart_gpus(step.course, &Stretch::celsius, "Degrees C") +
                       table({"Node", "GPU", "Its sensors"}, rows));
}

std::string hardware_of(const RankRecord& rank) {
    Words parts = rank.gpus;
    parts.push_back(fmt::format("{}, with {} at work", rank.processor,
                                driver::counted(rank.cpu_workers, "core")));
    return fmt::format("{}", fmt::join(parts, "; "));
}

std::string ranks_section(const Summary& step) {
    if (step.job.check) return "";
    PartsTable ranks(step.verdict());
    for (std::size_t number = 0; const RankRecord& rank : step.job.ranks)
        ranks.add({rank.name(), hardware_of(rank), rate_text(rank.dgemm_gflops)},
                  step.verdict().relative_rates[number++]);
    return section("Ranks, from the worst", ranks.finished({"Rank", "Hardware", "DGEMM, Gflop/s",
                                                            "While busy, beside like ranks"}));
}

/// The machine and the versions, by name.
std::map<std::string, std::string> facts_of(const health::JobRecord& job) {
    std::map<std::string, std::set<std::string>> of_ranks;
    for (const RankRecord& rank : job.ranks) {
        of_ranks["BLAS"].insert(rank.blas);
        of_ranks["Nodes"].insert(rank.host);
        of_ranks["Hardware"].insert(hardware_of(rank));
    }
    std::map<std::string, std::string> facts{
        {"Benchmark", job.benchmark},
        {"Inlay", job.inlay},
        {"Libraries", fmt::format("{}", fmt::join(job.libraries, ", "))},
        {"Ranks", std::to_string(job.ranks.size())},
        {"Scheduler", job.scheduler},
        {"Threshold of the check", fmt::to_string(job.threshold)}};
    for (const auto& [name, values] : of_ranks)
        facts[name] = fmt::format("{}", fmt::join(values, " | "));
    if (job.min_gflops) facts["Least Gflop/s"] = rate_text(job.min_gflops);
    return facts;
}

std::string machine_section(const Summary& step) {
    Words rows;
    for (const auto& [name, value] : facts_of(step.job)) {
        if (name != "Nodes") rows.push_back(row({name, value}));  // they have a table of their own
    }
    return section("Machine and versions", table({}, rows));
}

std::string changes_section(const Summary& earlier, const Summary& latest) {
    std::map<std::string, std::array<std::optional<double>, 2>> medians;
    std::map<std::string, std::array<std::string, 2>> facts;
    for (const std::size_t when : {0, 1}) {
        const Summary& step = when == 0 ? earlier : latest;
        const Verdict& verdict = step.verdict();
        for (const Verdict::Rates& rates : verdict.problems)
            medians[rates.name()][when] = rates.median_gflops;
        for (const Verdict::Site& site : verdict.ranking.value_or(std::vector<Verdict::Site>()))
            medians[site.name][when] = site.gflops;
        for (const auto& [name, value] : facts_of(step.job)) facts[name][when] = value;
        facts["Verdict"][when] = verdict.result;
    }
    Words rates;
    for (const auto& [name, both] : medians) {
        const auto [then, since] = both;
        rates.push_back(
            row({name, rate_text(then), rate_text(since),
                 then > 0 && since > 0 ? change_text(since.value() / then.value() - 1) : ""}));
    }
    Words others;
    for (const auto& [name, both] : facts) {
        if (both[0] != both[1]) others.push_back(row({name, both[0], both[1]}));
    }
    return section(
        "Changes since " + title_of(earlier),
        table({"Gflop/s", "Then", "Now", "Change"}, rates) +
            (others.empty()
                 ? element("p", "The verdict, the machine and the versions are the same.")
                 : table({"", "Then", "Now"}, others)));
}

/// The one that the details are about.
const Summary& latest_with_runs(const std::vector<Summary>& by_date) {
    const auto found = std::find_if(by_date.rbegin(), by_date.rend(),
                                    [](const Summary& step) { return step.verdict().runs > 0; });
    return found == by_date.rend() ? by_date.back() : *found;
}

std::string details(const std::vector<Summary>& by_date, const Expectations& expected) {
    if (by_date.empty()) return "";
    const Summary& latest = latest_with_runs(by_date);
    const Yardsticks yardsticks = yardsticks_for(latest, by_date, expected);
    std::string html = rates_section(latest, yardsticks) + gpus_section(latest);
    for (const Summary& step : by_date) html += ranking_section(step);
    return html + ranks_section(latest) + top500_section(latest, yardsticks.peak) +
           machine_section(latest);
}

std::string page_on_files(const std::vector<std::string>& files) {
    std::vector<Summary> jobs(files.size());
    std::ranges::transform(files, jobs.begin(), Summary::read);
    // A file with no date is the first release's, and so the older.
    std::ranges::stable_sort(jobs, {}, [](const Summary& step) { return step.job.started; });
    const Summary& latest = latest_with_runs(jobs);
    const auto verdict = acceptance::Assessment::of(jobs, {});
    std::string html = verdict_section(verdict, false) + steps_section(jobs) +
                       hosts_section(verdict, jobs) + details(jobs, {});
    for (const Summary& earlier : jobs) {
        if (&earlier != &latest && !earlier.job.check) html += changes_section(earlier, latest);
    }
    return whole_page(latest.job.benchmark + " report", html);
}

}  // namespace

std::string page_on(const acceptance::Directory& directory) {
    const std::vector<Summary>& steps = directory.steps();
    const std::optional<Expectations>& expected = directory.record().expected;
    return whole_page("Acceptance report", verdict_section(directory.verdict(), true) +
                                               expectations_section(expected, steps) +
                                               hosts_section(directory.verdict(), steps) +
                                               steps_section(steps) +
                                               details(steps, expected.value_or(Expectations{})));
}

void write_page(const std::vector<std::string>& results, const std::string& page_file) {
    std::error_code absent;
    if (results.size() > 1 || !std::filesystem::is_directory(results.front(), absent)) {
        require_writable({page_file}, results);
        return replace_file(page_file, page_on_files(results));
    }
    const acceptance::Directory directory(results.front());
    std::vector<std::string> inputs = acceptance::Directory::files_in(results.front());
    std::erase(inputs, directory.page());
    require_writable({page_file}, inputs);
    replace_file(page_file, page_on(directory));
}

}  // namespace inlay::report
