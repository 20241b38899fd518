#include "drivers/health/parts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "drivers/health/wording.hpp"

namespace inlay::health {
namespace {

using nlohmann::json;

/// A host or a rank.
struct Part {
    std::string kind;
    std::pair<double, int> gpus_and_workers;
};

/// How many parts there are of each kind, and which is the usual one.
class Census {
public:
    explicit Census(const std::vector<Part>& parts) {
        for (const Part& part : parts) ++counts_[part.kind];
        // A fault only takes hardware away, so among equally common kinds the richer is usual.
        const auto standing = [&](const Part& part) {
            return std::pair(count(part), part.gpus_and_workers);
        };
        usual_ = std::ranges::max(parts, {}, standing);
    }

    [[nodiscard]] int count(const Part& part) const { return counts_.at(part.kind); }
    [[nodiscard]] const Part& usual() const { return usual_; }
    [[nodiscard]] bool is_usual(const Part& part) const { return part.kind == usual_.kind; }
    [[nodiscard]] std::string contrast(const Part& odd, const char* noun) const {
        const int others = count(usual_);
        return fmt::format("it has {}, where {} {} {}", odd.kind, counted(others, noun),
                           others == 1 ? "has" : "have", usual_.kind);
    }

private:
    std::map<std::string, int> counts_;
    Part usual_;
};

Part part_of_rank(const json& rank) {
    return {
        kind_of_rank(rank),
        {double(rank.at("gpus").size()) / rank.value("gpu_sharers", 1), rank.at("cpu_workers")}};
}

Part part_of_host(const std::vector<const json*>& ranks) {
    int workers = 0;
    std::map<std::string, double> shares_by_name;
    for (const json* rank : ranks) {
        workers += int(rank->at("cpu_workers"));
        for (const std::string name : rank->at("gpus"))
            shares_by_name[name] += 1.0 / rank->value("gpu_sharers", 1);
    }
    Part host{
        fmt::format("{} with {} on {}", counted(std::ssize(ranks), "rank"),
                    counted(workers, "CPU worker"), std::string(ranks.front()->at("processor"))),
        {0, workers}};
    for (const auto& [name, shares] : shares_by_name) {
        host.kind += fmt::format(" and {:.0f} x {}", shares, name);
        host.gpus_and_workers.first += std::round(shares);
    }
    return host;
}

json finding_on(const json& rank, const std::string& evidence) {
    return {{"rank", rank.at("rank")},
            {"host", rank.at("host")},
            {"name", name_of_rank(rank)},
            {"evidence", evidence}};
}

}  // namespace

std::string kind_of_rank(const json& rank) {
    const std::vector<std::string> gpus = rank.at("gpus");
    const int sharers = rank.value("gpu_sharers", 1);
    if (gpus.empty()) {
        return fmt::format("{} on {}", counted(rank.at("cpu_workers"), "CPU worker"),
                           std::string(rank.at("processor")));
    }
    return fmt::format("{}{}", sharers > 1 ? fmt::format("1/{} of ", sharers) : "",
                       fmt::join(gpus, ", "));
}

json odd_parts(const json& ranks) {
    json found = json::array();
    if (ranks.empty()) return found;
    std::map<std::string, std::vector<const json*>> by_host;
    std::vector<Part> all_ranks;
    for (const json& rank : ranks) {
        by_host[rank.at("host")].push_back(&rank);
        all_ranks.push_back(part_of_rank(rank));
    }
    std::vector<Part> all_hosts;
    all_hosts.reserve(by_host.size());
    for (const auto& [name, its_ranks] : by_host) all_hosts.push_back(part_of_host(its_ranks));
    const Census of_hosts(all_hosts);
    const Census of_ranks(all_ranks);
    // Like hosts may each divide their cores unevenly, or have one rank with no GPU.
    const bool most_set_the_rule =
        by_host.size() == 1 && 2 * of_ranks.count(of_ranks.usual()) > std::ssize(ranks);

    auto next_host = all_hosts.begin();
    for (const auto& [name, its_ranks] : by_host) {
        if (const Part& host = *next_host++; !of_hosts.is_usual(host)) {
            found.push_back(
                {{"host", name}, {"name", name}, {"evidence", of_hosts.contrast(host, "host")}});
            continue;
        }
        for (const json* rank : its_ranks) {
            const Part part = part_of_rank(*rank);
            if (!of_ranks.is_usual(part) && (most_set_the_rule || of_ranks.count(part) == 1))
                found.push_back(finding_on(*rank, of_ranks.contrast(part, "rank")));
        }
    }
    return found;
}

json unusable_gpus(const json& ranks) {
    json found = json::array();
    std::set<std::pair<std::string, std::string>> seen;
    for (const json& rank : ranks) {
        for (const std::string problem : rank.value("gpu_problems", json::array())) {
            if (seen.emplace(rank.at("host"), problem).second)
                found.push_back(finding_on(rank, problem));
        }
    }
    return found;
}

}  // namespace inlay::health
