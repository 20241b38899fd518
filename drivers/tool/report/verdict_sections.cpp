#include "drivers/tool/report/verdict_sections.hpp"

#include "drivers/common/relative_rates.hpp"
#include "drivers/health/wording.hpp"
#include "drivers/tool/report/html.hpp"

namespace inlay::report {
namespace {

using acceptance::Assessment;

// No user's text stands in it: the shell reads that from the list.
constexpr const char* drain_command =
    R"(while IFS=$'\t' read -r host reason; do )"
    R"(scontrol update nodename="$host" state=drain reason="$reason"; done < drain.txt)";

std::string verdict_box(const std::string& classes, const std::string& headline,
                        const std::string& below) {
    return fmt::format(R"(<div class="verdict {}">{}{}</div>)", classes,
                       element("strong", "Verdict: " + headline), element("div", below));
}

const char* advice_on(const Assessment& verdict) {
    if (verdict.result == "passed") return "Nothing was found. The machine can be accepted.";
    if (verdict.result == "incomplete")
        return "Do not accept the machine yet: a part of the test is missing.";
    if (verdict.drain.empty())
        return verdict.result == "failed"
                   ? "Do not accept the machine. Find the cause of the findings below."
                   : "Every run was right. Look into the findings below before you accept the "
                     "machine.";
    return verdict.result == "failed"
               ? "Do not accept the machine. Drain the nodes below, have them mended, and test "
                 "again."
               : "Every run was right. Drain the nodes below, look into them, and test again.";
}

Words notes_on(const health::JobRecord& job) {
    Words notes;
    for (const health::Interruption& end : job.early_ends()) {
        notes.push_back(
            end.after_seconds
                ? fmt::format(
                      "After {} of runs, a job ended with the status '{}'. A later one went on.",
                      health::format_duration(*end.after_seconds), end.status)
                : "The job did not complete: its status is " + end.status);
    }
    if (job.status == "running") notes.emplace_back("The job is still running, or was killed");
    if (job.earlier_result) notes.push_back("It took the place of " + *job.earlier_result);
    return notes;
}

}  // namespace

std::string title_of(const health::Summary& step) {
    return step.job.started ? step.name + ", started " + *step.job.started : step.name;
}

std::string verdict_section(const Assessment& verdict, bool has_directory) {
    Words rows;
    for (const auto& [host, fails, reasons] : verdict.drain)
        rows.push_back(row({host, fails ? "failed" : "suspect"}, list_of(reasons)));
    std::string drain = table({"Node", "State", "Why"}, rows);
    if (has_directory && !rows.empty())
        drain += element("p", "With Slurm, run this in the acceptance's directory:") +
                 element("pre", drain_command);
    std::string missing = list_of(verdict.missing);
    if (has_directory && !missing.empty())
        missing += element("p", "If the job has ended early, the same command does what is left.");
    return verdict_box("whole " + verdict.result, verdict.headline(), advice_on(verdict)) +
           section("Nodes to drain", drain) +
           section("Findings that no node can be named for", list_of(verdict.findings)) +
           section("What is missing", missing);
}

std::string steps_section(const std::vector<health::Summary>& by_date) {
    std::string html;
    for (const char* result : {"failed", "incomplete", "suspect", "passed"}) {
        for (auto step = by_date.rbegin(); step != by_date.rend(); ++step) {
            if (step->verdict().result != result) continue;
            std::string title = title_of(*step);
            if (step->verdict().runs > 0)
                title += ", with runs for " + health::format_duration(step->course.seconds());
            html += verdict_box(result, health::headline(step->job), title) +
                    list_of(notes_on(step->job));
        }
    }
    return section("Each step", html);
}

std::string expectations_section(const std::optional<acceptance::Expectations>& expected,
                                 const std::vector<health::Summary>& steps) {
    if (!expected)
        return element("p",
                       "Nothing was compared with what was bought. Nodes that are all equally slow "
                       "pass without --expect.");
    Words rows;
    for (const auto& [key, meaning, floor, lowest, shortfalls] :
         acceptance::compare(*expected, steps)) {
        const std::string outcome =
            lowest.empty()       ? "not measured"
            : shortfalls.empty() ? "met"
            : shortfalls.front().host.empty()
                ? "NOT MET"
                : "NOT MET by " + driver::counted(std::ssize(shortfalls), "node");
        rows.push_back(row({key, meaning, floor, lowest, outcome}));
    }
    return section("What was bought",
                   table({"Key", "Means", "Expected", "The worst found", ""}, rows));
}

std::string hosts_section(const Assessment& verdict, const std::vector<health::Summary>& steps) {
    auto figures = acceptance::figures_by_host(steps);
    figures.erase("");
    // Those to drain come first. The rest go by the figure in which they lie furthest below the
    // others.
    std::map<std::string, std::pair<std::size_t, double>> standing;
    std::map<std::string, std::string> states;
    for (const auto& [host, own] : figures) standing[host] = {verdict.drain.size(), HUGE_VAL};
    for (std::size_t place = 0; const acceptance::SickHost& sick : verdict.drain) {
        standing[sick.host].first = place++;
        states[sick.host] = sick.fails ? "failed" : "suspect";
    }
    Words headings{"Node", "State"};
    Words keys;
    for (const auto& [key, heading] : {std::pair{"cores", "Cores"},
                                       {"memory", "Memory"},
                                       {"gpus", "GPUs"},
                                       {"dgemm", "DGEMM"},
                                       {"memory_rate", "Copies"},
                                       {"gpu_memory_rate", "GPU's copies"},
                                       {"bus", "Bus"},
                                       {"link", "Link"},
                                       {"host_hpl", "HPL alone"}}) {
        std::vector<driver::Reading> readings;
        readings.reserve(figures.size());
        for (const auto& [host, own] : figures)
            readings.push_back({"", own.contains(key) ? own.at(key) : 0});
        if (std::ranges::none_of(readings, [](const auto& reading) { return reading.rate > 0; }))
            continue;
        headings.emplace_back(heading);
        keys.emplace_back(key);
        const auto relative = driver::relative_rates(readings);
        for (std::size_t place = 0; const auto& [host, own] : figures) {
            double& lowest = standing[host].second;
            lowest = std::min(lowest, relative[place++].value_or(HUGE_VAL));
        }
    }
    Rows<std::pair<std::size_t, double>> rows;
    for (const auto& [host, own] : figures) {
        Words cells{host, states.contains(host) ? states[host] : "fine"};
        for (const std::string& key : keys)
            cells.push_back(own.contains(key) ? acceptance::format_figure(key, own.at(key)) : "");
        rows.emplace(standing[host], row(cells));
    }
    return rows.empty() ? ""
                        : section("Nodes, from the worst",
                                  R"(<div class="figures">)" + table(headings, rows) + "</div>");
}

}  // namespace inlay::report
