#include "drivers/health/stall.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "drivers/health/wording.hpp"

namespace inlay::health {
namespace {

std::set<std::string> nodes_of(const std::vector<int>& ranks,
                               const std::vector<std::string>& nodes) {
    std::set<std::string> names;
    for (const int rank : ranks) names.insert(nodes[rank]);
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

Stall diagnose_stall(const std::map<int, RankState>& states, int witness,
                     const std::vector<std::string>& nodes, double seconds) {
    std::vector<int> answering;
    std::vector<int> silent;
    std::vector<int> busy;
    for (const auto& [rank, state] : states) {
        (state == RankState::silent ? silent : answering).push_back(rank);
        if (state == RankState::busy) busy.push_back(rank);
    }
    const std::set<std::string> live_nodes = nodes_of(answering, nodes);
    const std::set<std::string> silent_nodes = nodes_of(silent, nodes);
    const bool whole_nodes = std::ranges::none_of(
        silent_nodes, [&](const std::string& node) { return live_nodes.contains(node); });

    // A rank that waits inside a collective task is busy too, so silence is the better sign.
    std::vector<int> culprits = silent.empty() ? busy : silent;
    const char* cause =
        silent.empty() ? "a task does not end"
        : whole_nodes
            ? "there is no answer from the node: its link is down, or its ranks are stopped"
            : "there is no answer: the process is stopped or hung";
    if (whole_nodes && live_nodes.size() == 1 && silent_nodes.size() > 1) {
        culprits = answering;
        cause = "no other node can be heard from there, so its link seems to be down";
    }
    std::vector<int> waiting;
    for (const auto& [rank, state] : states) {
        if (!std::ranges::binary_search(culprits, rank)) waiting.push_back(rank);
    }

    const std::set<std::string> culprits_nodes = nodes_of(culprits, nodes);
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
            fmt::format("{} on {}; {}", name_of_ranks(culprits), list_a_few(culprits_nodes), cause);
    }
    return {text, seconds, witness, culprits, waiting, culprits_nodes};
}

std::optional<Stall> diagnose_loss(const std::map<int, RankState>& states, int witness,
                                   const std::vector<std::string>& nodes, double seconds) {
    Stall loss = diagnose_stall(states, witness, nodes, seconds);
    if (loss.ranks.empty() || states.at(loss.ranks.front()) != RankState::silent) return {};
    loss.text = fmt::format("{} on {} {} lost: there was no answer when the job was ended",
                            name_of_ranks(loss.ranks), list_a_few(loss.hosts),
                            loss.ranks.size() == 1 ? "was" : "were");
    return loss;
}

}  // namespace inlay::health
