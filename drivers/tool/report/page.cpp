#include "drivers/tool/report/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "drivers/health/wording.hpp"
#include "drivers/tool/report/charts.hpp"
#include "perfmodels/atomic_file.hpp"
#include "runtime/base/error.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::report {
namespace {

using nlohmann::json;
using Words = std::vector<std::string>;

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

std::string rate_text(const json& gflops) {
    return gflops.is_null() ? "" : fmt::format("{:.{}f}", double(gflops), gflops < 1000 ? 2 : 0);
}

std::string title_of(const Record& record) {
    const std::string name = std::filesystem::path(record.path).filename();
    return record.file.contains("started")
               ? fmt::format("{}, started {}", name, std::string(record.file["started"]))
               : name;
}

std::string verdict_section(const Record& record) {
    const json& file = record.file;
    std::string html =
        fmt::format(R"(<div class="verdict {}">{}{}</div>)", std::string(record.verdict["result"]),
                    element("strong", "Verdict: " + health::headline(record.verdict)),
                    element("div", title_of(record)));
    Words notes = health::findings(record.verdict);
    if (file.contains("stall")) notes.push_back(file["stall"].at("text"));
    if (file["status"] != "complete")
        notes.push_back("The job did not complete: its status is " + std::string(file["status"]));
    for (const json& skipped : file["skipped"]) {
        notes.push_back(fmt::format("{} was skipped: {}", health::name_of_problem(skipped),
                                    std::string(skipped.at("reason"))));
    }
    if (file.contains("earlier_result"))
        notes.push_back("It took the place of " + std::string(file["earlier_result"]));
    std::string items;
    for (const std::string& note : notes) items += element("li", note);
    return items.empty() ? html : html + "<ul>" + items + "</ul>\n";
}

/// Of every file, from the worst, and among equals from the latest.
std::string verdict_sections(const std::vector<Record>& by_date) {
    std::string html;
    for (const char* result : {"failed", "incomplete", "suspect", "passed"}) {
        for (auto record = by_date.rbegin(); record != by_date.rend(); ++record) {
            if (record->verdict["result"] == result) html += verdict_section(*record);
        }
    }
    return html;
}

std::string rates_section(const Record& record) {
    std::string rows;
    for (const json& problem : record.verdict["problems"]) {
        const json& drift = problem["drift"];
        rows += row({health::name_of_problem(problem), problem["runs"].dump(),
                     rate_text(problem["lowest_gflops"]), rate_text(problem["median_gflops"]),
                     rate_text(problem["highest_gflops"]),
                     drift.is_null() ? "" : fmt::format("{:+.1f}%", 100 * double(drift)),
                     rate_text(problem.value("median_gflops_per_watt", json()))});
    }
    if (rows.empty()) return "";
    return element("h2", "The rate over time") + chart_rates(record) +
           table(
               {"Problem", "Runs", "Lowest Gflop/s", "Median", "Highest", "Drift", "For each watt"},
               rows);
}

std::string relative_bar(const Record& record, const json& relative, const char* key,
                         const json& part) {
    if (relative.is_null()) return "not compared";
    const bool suspect = std::ranges::any_of(record.verdict["suspects"], [&](const json& entry) {
        return entry.contains(key) && entry[key] == part;
    });
    return chart_relative_rate(relative, suspect);
}

std::string ranking_section(const Record& record) {
    if (!record.verdict.contains("ranking")) return "";
    std::string rows;
    for (const json& site : record.verdict["ranking"]) {
        rows += row({site["name"], rate_text(site["gflops"])}, "td",
                    relative_bar(record, site["relative_rate"], "name", site["name"]));
    }
    return element("h2", "Each alone, from the fastest") +
           table({"Where", "Gflop/s", "Beside its peers"}, rows);
}

std::string gpus_section(const Record& record) {
    std::string rows;
    for (const json& gpu : record.verdict["gpus"]) {
        const json& rank = record.file["ranks"].at(std::size_t(gpu["rank"]));
        rows += row({rank.at("host"), gpu["uuid"], health::readings_of(gpu)});
    }
    return rows.empty() ? "" : element("h2", "GPUs") + table({"Host", "GPU", "Its sensors"}, rows);
}

std::string hardware_of(const json& rank) {
    Words parts = rank.at("gpus");
    parts.push_back(fmt::format(
        "{}, with {} at work", std::string(rank.at("processor")),
        rank.at("cpu_workers") == 1 ? "1 core" : rank["cpu_workers"].dump() + " cores"));
    return fmt::format("{}", fmt::join(parts, "; "));
}

std::string ranks_section(const Record& record) {
    std::string rows;
    std::size_t number = 0;
    for (const json& rank : record.file["ranks"]) {
        rows += row(
            {health::name_of_rank(rank), hardware_of(rank), rate_text(rank.at("dgemm_gflops"))},
            "td", relative_bar(record, record.verdict["relative_rates"][number], "rank", number));
        ++number;
    }
    return element("h2", "Ranks") +
           table({"Rank", "Hardware", "DGEMM, Gflop/s", "While busy, beside its peers"}, rows);
}

/// The machine and the versions, by name.
std::map<std::string, std::string> facts_of(const Record& record) {
    const json& file = record.file;
    std::map<std::string, std::set<std::string>> of_ranks;
    for (const json& rank : file["ranks"]) {
        of_ranks["BLAS"].insert(rank.at("blas").get<std::string>());
        of_ranks["Hosts"].insert(rank.at("host").get<std::string>());
        of_ranks["Hardware"].insert(hardware_of(rank));
    }
    std::map<std::string, std::string> facts{
        {"Benchmark", file.at("benchmark")},
        {"Inlay", file.at("inlay")},
        {"Libraries", fmt::format("{}", fmt::join(file.at("libraries").get<Words>(), ", "))},
        {"Ranks", std::to_string(file["ranks"].size())},
        {"Scheduler", file.at("scheduler")},
        {"Threshold of the check", file.at("threshold").dump()}};
    for (const auto& [name, values] : of_ranks)
        facts[name] = fmt::format("{}", fmt::join(values, " | "));
    if (file.contains("min_gflops")) facts["Least Gflop/s"] = rate_text(file["min_gflops"]);
    return facts;
}

std::string machine_section(const Record& record) {
    std::string rows;
    for (const auto& [name, value] : facts_of(record)) rows += row({name, value});
    return element("h2", "Machine and versions") + table({}, rows);
}

std::string changes_section(const Record& earlier, const Record& latest) {
    std::map<std::string, std::array<json, 2>> medians;
    std::map<std::string, std::array<std::string, 2>> facts;
    for (const std::size_t when : {0, 1}) {
        const Record& record = when == 0 ? earlier : latest;
        for (const json& problem : record.verdict["problems"])
            medians[health::name_of_problem(problem)][when] = problem["median_gflops"];
        for (const json& site : record.verdict.value("ranking", json::array()))
            medians[site["name"]][when] = site["gflops"];
        for (const auto& [name, value] : facts_of(record)) facts[name][when] = value;
        facts["Verdict"][when] = record.verdict["result"];
    }
    std::string rates;
    for (const auto& [name, both] : medians) {
        const bool comparable = both[0] > 0 && both[1] > 0;
        rates +=
            row({name, rate_text(both[0]), rate_text(both[1]),
                 comparable ? fmt::format("{:+.1f}%", 100 * (double(both[1]) / double(both[0]) - 1))
                            : ""});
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
    std::ranges::stable_sort(records, {},
                             [](const Record& record) { return record.file.value("started", ""); });
    const Record& latest = records.back();
    std::string html = page_head +
                       element("h1", std::string(latest.file.at("benchmark")) + " report") +
                       verdict_sections(records);
    if (records.size() > 1) html += element("p", "The rest is about " + title_of(latest));
    html += rates_section(latest);
    for (const Record& earlier : records) {
        if (&earlier != &latest) html += changes_section(earlier, latest);
    }
    return html + ranking_section(latest) + ranks_section(latest) + gpus_section(latest) +
           machine_section(latest) + "</body></html>\n";
}

}  // namespace

void write_page(const std::vector<std::string>& result_files, const std::string& page_file) {
    std::vector<Record> records;
    for (const std::string& path : result_files) {
        std::error_code absent;
        require(!std::filesystem::equivalent(path, page_file, absent),
                "the report would overwrite {}, which is a result", path);
        records.push_back(read_record(path));
    }
    try {
        replace_file(page_file, page_on(std::move(records)));
    } catch (const json::exception& error) {
        fail(Fault::io, "{} is not as inlay-hpl wrote it: {:.200}", fmt::join(result_files, " or "),
             error.what());
    }
}

}  // namespace inlay::report
