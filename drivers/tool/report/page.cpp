#include "drivers/tool/report/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "drivers/health/judge.hpp"
#include "drivers/health/wording.hpp"
#include "drivers/tool/report/charts.hpp"
#include "perfmodels/atomic_file.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::report {
namespace {

using health::RankRecord;
using health::Verdict;
using Words = std::vector<std::string>;

struct Record {
    std::string path;
    health::JobRecord job;
    Verdict verdict;  ///< Made anew from the runs, so that every release's are judged alike.
};

Record read_record(const std::string& path) {
    health::JobRecord job = health::read_result_file(path);
    health::Judge judge(job.ranks);
    for (const health::Run& run : job.runs) judge.add(run);
    const bool whole = job.status == "complete" && job.skipped.empty();
    return {path, std::move(job), judge.verdict(whole)};
}

constexpr const char* page_head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"/><title>HPL report</title><style>
body { font: 15px/1.45 sans-serif; color: #222; background: white; max-width: 62em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: .6em 0 }
th, td { text-align: left; padding: .25em 1.2em .25em 0; border-bottom: 1px solid #ddd }
svg { vertical-align: middle }
.verdict { font-size: 1.15em; margin: .6em 0; padding: .6em 1em; border-left: 6px solid #e08214; background: #fdf3e4 }
.passed { border-color: #2e8b57; background: #e9f5ee }
.failed { border-color: #c62828; background: #fbeaea }
</style></head><body>
)";

/// All text reaches the page through this.
std::string element(const char* tag, const std::string& text) {
    return fmt::format("<{0}>{1}</{0}>\n", tag, as_markup_text(text));
}

std::string row(const Words& texts, const char* tag = "td", const std::string& chart = "") {
    std::string cells;
    for (const std::string& text : texts) cells += element(tag, text);
    return fmt::format("<tr>{}{}</tr>\n", cells, chart.empty() ? "" : "<td>" + chart + "</td>");
}

std::string table(const Words& headings, const std::string& rows) {
    return rows.empty() ? ""
                        : fmt::format("<table>{}{}</table>\n",
                                      headings.empty() ? "" : row(headings, "th"), rows);
}

std::string rate_text(std::optional<double> gflops) {
    return gflops ? fmt::format("{:.{}f}", *gflops, *gflops < 1000 ? 2 : 0) : "";
}

std::string change_text(double share) {
    return fmt::format("{:+.1f}%", 100 * share);
}

std::string title_of(const Record& record) {
    const std::string name = std::filesystem::path(record.path).filename();
    return record.job.started ? name + ", started " + *record.job.started : name;
}

std::string verdict_section(const Record& record) {
    const auto& [path, job, verdict] = record;
    std::string html = fmt::format(R"(<div class="verdict {}">{}{}</div>)", verdict.result,
                                   element("strong", "Verdict: " + health::headline(verdict)),
                                   element("div", title_of(record)));
    Words notes = health::findings(verdict);
    if (job.stall) notes.push_back(job.stall->text);
    if (job.status != "complete")
        notes.push_back("The job did not complete: its status is " + job.status);
    for (const health::Skipped& skipped : job.skipped)
        notes.push_back(skipped.name() + " was skipped: " + skipped.reason);
    if (job.earlier_result) notes.push_back("It took the place of " + *job.earlier_result);
    std::string items;
    for (const std::string& note : notes) items += element("li", note);
    return items.empty() ? html : html + "<ul>" + items + "</ul>\n";
}

/// Of every file, from the worst, and among equals from the latest.
std::string verdict_sections(const std::vector<Record>& by_date) {
    std::string html;
    for (const char* result : {"failed", "incomplete", "suspect", "passed"}) {
        for (auto record = by_date.rbegin(); record != by_date.rend(); ++record) {
            if (record->verdict.result == result) html += verdict_section(*record);
        }
    }
    return html;
}

std::string rates_section(const Record& record) {
    std::string rows;
    for (const Verdict::Rates& rates : record.verdict.problems) {
        rows += row({rates.name(), std::to_string(rates.runs), rate_text(rates.lowest_gflops),
                     rate_text(rates.median_gflops), rate_text(rates.highest_gflops),
                     rates.drift ? change_text(*rates.drift) : "",
                     rate_text(rates.median_gflops_per_watt)});
    }
    if (rows.empty()) return "";
    return element("h2", "The rate over time") + chart_rates(record.job.runs) +
           table(
               {"Problem", "Runs", "Lowest Gflop/s", "Median", "Highest", "Drift", "For each watt"},
               rows);
}

std::string relative_bar(const Verdict& verdict, std::optional<double> relative,
                         const std::string& name) {
    if (!relative) return "not compared";
    return chart_relative_rate(*relative,
                               std::ranges::count(verdict.suspects, name, &health::Part::name) > 0);
}

std::string ranking_section(const Verdict& verdict) {
    if (!verdict.ranking) return "";
    std::string rows;
    for (const Verdict::Site& site : *verdict.ranking) {
        rows += row({site.name, rate_text(site.gflops)}, "td",
                    relative_bar(verdict, site.relative_rate, site.name));
    }
    return element("h2", "Each alone, from the fastest") +
           table({"Where", "Gflop/s", "Beside like ones"}, rows);
}

std::string gpus_section(const Record& record) {
    std::string rows;
    for (const health::GpuTotals& gpu : record.verdict.gpus)
        rows += row({record.job.ranks[gpu.rank].host, gpu.uuid, health::readings_of(gpu)});
    return rows.empty() ? "" : element("h2", "GPUs") + table({"Node", "GPU", "Its sensors"}, rows);
}

std::string hardware_of(const RankRecord& rank) {
    Words parts = rank.gpus;
    parts.push_back(fmt::format("{}, with {} at work", rank.processor,
                                driver::counted(rank.cpu_workers, "core")));
    return fmt::format("{}", fmt::join(parts, "; "));
}

std::string ranks_section(const Record& record) {
    std::string rows;
    for (std::size_t number = 0; const RankRecord& rank : record.job.ranks) {
        rows +=
            row({rank.name(), hardware_of(rank), rate_text(rank.dgemm_gflops)}, "td",
                relative_bar(record.verdict, record.verdict.relative_rates[number++], rank.name()));
    }
    return element("h2", "Ranks") +
           table({"Rank", "Hardware", "DGEMM, Gflop/s", "While busy, beside like ranks"}, rows);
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

std::string machine_section(const Record& record) {
    std::string rows;
    for (const auto& [name, value] : facts_of(record.job)) rows += row({name, value});
    return element("h2", "Machine and versions") + table({}, rows);
}

std::string changes_section(const Record& earlier, const Record& latest) {
    std::map<std::string, std::array<std::optional<double>, 2>> medians;
    std::map<std::string, std::array<std::string, 2>> facts;
    for (const std::size_t when : {0, 1}) {
        const Record& record = when == 0 ? earlier : latest;
        const Verdict& verdict = record.verdict;
        for (const Verdict::Rates& rates : verdict.problems)
            medians[rates.name()][when] = rates.median_gflops;
        for (const Verdict::Site& site : verdict.ranking.value_or(std::vector<Verdict::Site>()))
            medians[site.name][when] = site.gflops;
        for (const auto& [name, value] : facts_of(record.job)) facts[name][when] = value;
        facts["Verdict"][when] = verdict.result;
    }
    std::string rates;
    for (const auto& [name, both] : medians) {
        const auto [then, since] = both;
        rates += row({name, rate_text(then), rate_text(since),
                      then > 0 && since > 0 ? change_text(since.value() / then.value() - 1) : ""});
    }
    std::string others;
    for (const auto& [name, both] : facts) {
        if (both[0] != both[1]) others += row({name, both[0], both[1]});
    }
    return element("h2", "Changes since " + title_of(earlier)) +
           table({"Gflop/s", "Then", "Now", "Change"}, rates) +
           (others.empty() ? element("p", "The verdict, the machine and the versions are the same.")
                           : table({"", "Then", "Now"}, others));
}

std::string page_on(std::vector<Record> records) {
    // A file with no date is the first release's, and so the older.
    std::ranges::stable_sort(records, {}, [](const Record& record) { return record.job.started; });
    const Record& latest = records.back();
    std::string html =
        page_head + element("h1", latest.job.benchmark + " report") + verdict_sections(records);
    if (records.size() > 1) html += element("p", "The rest is about " + title_of(latest));
    html += rates_section(latest);
    for (const Record& earlier : records) {
        if (&earlier != &latest) html += changes_section(earlier, latest);
    }
    return html + ranking_section(latest.verdict) + ranks_section(latest) + gpus_section(latest) +
           machine_section(latest) + "</body></html>\n";
}

}  // namespace

void write_page(const std::vector<std::string>& result_files, const std::string& page_file) {
    require_writable({page_file}, result_files);
    std::vector<Record> records(result_files.size());
    std::ranges::transform(result_files, records.begin(), read_record);
    replace_file(page_file, page_on(std::move(records)));
}

}  // namespace inlay::report
