#include "drivers/health/stall.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "drivers/health/wording.hpp"

namespace inlay::health {
namespace {

std::set<std::string> hosts_of(const std::vector<int>& ranks,
                               const std::vector<std::string>& hosts) {
    std::set<std::string> names;
    for (const int rank : ranks) names.insert(hosts[rank]);
    return names;
}

std::string list_a_few(const std::set<std::string>& names) {
    constexpr std::size_t most = 8;
    const std::vector<std::string> first(
        names.begin(), std::next(names.begin(), std::ptrdiff_t(std::min(most, names.size()))));
    return fmt::format("{}{}", fmt::join(first, ", "),
                       names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

}  // namespace

nlohmann::json diagnose_stall(const std::map<int, RankState>& states, int witness,
                              const std::vector<std::string>& hosts, double seconds) {
    std::vector<int> answering;
    std::vector<int> silent;
    std::vector<int> busy;
    for (const auto& [rank, state] : states) {
        (state == RankState::silent ? silent : answering).push_back(rank);
        if (state == RankState::busy) busy.push_back(rank);
    }
    const std::set<std::string> live_hosts = hosts_of(answering, hosts);
    const std::set<std::string> silent_hosts = hosts_of(silent, hosts);
    const bool whole_hosts = std::ranges::none_of(
        silent_hosts, [&](const std::string& host) { return live_hosts.contains(host); });

    // A rank that waits inside a collective task is busy too, so silence is the better sign.
    std::vector<int> culprits = silent.empty() ? busy : silent;
    const char* cause =
        silent.empty() ? "a task does not end"
        : whole_hosts
            ? "there is no answer from the host: its link is down, or its ranks are stopped"
            : "there is no answer: the process is stopped or hung";
    if (whole_hosts && live_hosts.size() == 1 && silent_hosts.size() > 1) {
        culprits = answering;
        cause = "no other host can be heard from there, so its link seems to be down";
    }
    std::vector<int> waiting;
    for (const auto& [rank, state] : states) {
        if (!std::ranges::binary_search(culprits, rank)) waiting.push_back(rank);
    }

    const std::set<std::string> culprits_hosts = hosts_of(culprits, hosts);
    std::string text = fmt::format("nothing has moved for {:.0f} s: ", seconds);
    if (culprits.empty()) {
        text += fmt::format(
            "no task can run on {}, so a message, or a write to a file, does not get through",
            name_of_ranks(waiting));
    } else {
        if (!waiting.empty())
            text += fmt::format("{} wait{} for ", name_of_ranks(waiting),
                                waiting.size() == 1 ? "s" : "");
        text +=
            fmt::format("{} on {}; {}", name_of_ranks(culprits), list_a_few(culprits_hosts), cause);
    }
    return {{"text", text},      {"seconds", seconds},      {"seen_by", witness},
            {"ranks", culprits}, {"hosts", culprits_hosts}, {"waiting_ranks", waiting}};
}

}  // namespace inlay::health
