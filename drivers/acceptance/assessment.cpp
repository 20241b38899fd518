#include "drivers/acceptance/assessment.hpp"

#include <fmt/ranges.h>

#include "drivers/health/wording.hpp"

namespace inlay::acceptance {
namespace {

/// Sorts suspects by node, and keeps what several steps have found only once.
class Evidence {
public:
    void add(const health::Suspect& suspect, const std::string& source) {
        if (!seen_.emplace(suspect.name, suspect.evidence).second) return;
        const std::string words =
            fmt::format("{}{} ({})", suspect.name == suspect.host ? "" : suspect.name + ": ",
                        suspect.evidence, source);
        if (suspect.host.empty()) return findings.push_back(words);
        SickHost& sick = hosts_[suspect.host];
        sick.host = suspect.host;
        // What fails it comes first.
        sick.reasons.insert(
            suspect.fails && !sick.fails ? sick.reasons.begin() : sick.reasons.end(), words);
        sick.fails = sick.fails || suspect.fails;
    }

    [[nodiscard]] std::vector<SickHost> from_the_worst() const {
        std::vector<SickHost> all;
        all.reserve(hosts_.size());
        for (const auto& [name, sick] : hosts_) all.push_back(sick);
        std::ranges::stable_sort(all, std::greater(), [](const SickHost& sick) {
            return std::pair(sick.fails, sick.reasons.size());
        });
        return all;
    }

    std::vector<std::string> findings;

private:
    std::set<std::pair<std::string, std::string>> seen_;
    std::map<std::string, SickHost> hosts_;
};

/// So that no text can start another line or field of the list.
std::string on_one_line(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
    return text;
}

}  // namespace

Assessment Assessment::of(const std::vector<health::Summary>& steps, const Expectations& expected,
                          const std::vector<std::string>& missing) {
    Evidence evidence;
    Assessment all{.result = "", .drain = {}, .findings = {}, .missing = missing};
    bool failed = false;
    for (const Comparison& comparison : compare(expected, steps)) {
        for (const health::Suspect& shortfall : comparison.shortfalls)
            evidence.add(shortfall, "--expect");
        failed = failed || !comparison.shortfalls.empty();
        if (comparison.lowest.empty())
            all.missing.push_back(
                fmt::format("{} is expected, and was not measured", comparison.key));
    }
    for (const health::Summary& step : steps) {
        const health::Verdict& verdict = step.verdict();
        failed = failed || verdict.result == "failed";
        for (const health::Suspect& suspect : verdict.suspects) evidence.add(suspect, step.name);
        if (!verdict.ranking) {  // where each ran alone, its faults are among the suspects
            for (const std::string& fault : health::faults_of_runs(verdict))
                evidence.findings.push_back(fmt::format("{} ({})", fault, step.name));
        }
        for (const std::string& gap : verdict.missing)
            all.missing.push_back(fmt::format("{} ({})", gap, step.name));
        for (const health::Skipped& skipped : step.job.skipped)
            all.missing.push_back(
                fmt::format("{} was skipped: {} ({})", skipped.name(), skipped.reason, step.name));
    }
    all.drain = evidence.from_the_worst();
    all.findings = evidence.findings;
    all.result = health::result_of(failed, !all.missing.empty(),
                                   !all.drain.empty() || !all.findings.empty());
    return all;
}

std::string Assessment::headline() const {
    std::string text =
        fmt::format("{}: {} to drain", result,
                    drain.empty() ? "no node" : driver::counted(std::ssize(drain), "node"));
    if (findings.empty()) return text;
    return fmt::format("{}, {} that no node can be named for", text,
                       driver::counted(std::ssize(findings), "finding"));
}

std::string Assessment::drain_list() const {
    constexpr std::size_t most_reasons = 4;
    std::string text;
    for (const auto& [host, fails, reasons] : drain) {
        const std::span first(reasons.data(), std::min(most_reasons, reasons.size()));
        const std::size_t more = reasons.size() - first.size();
        text += fmt::format("{}\t{}{}\n", on_one_line(host),
                            on_one_line(fmt::format("{}", fmt::join(first, "; "))),
                            more > 0 ? fmt::format("; and {} more", more) : "");
    }
    return text;
}

}  // namespace inlay::acceptance
