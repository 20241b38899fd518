#include "drivers/health/parts.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace inlay::health {
namespace {

using driver::counted;

/// Of a node or a rank.
struct Makeup {
    std::string kind;
    std::pair<double, int> gpus_and_workers;
};

/// How many parts there are of each kind, and which is the usual one.
class Census {
public:
    // A fault only takes hardware away, so among equally common kinds the richer is usual.
    void add(const Makeup& part) {
        const std::pair standing(++counts_[part.kind], part.gpus_and_workers);
        if (counts_.size() == 1 || standing > std::pair(count(usual_), usual_.gpus_and_workers))
            usual_ = part;
    }

    [[nodiscard]] int count(const Makeup& part) const { return counts_.at(part.kind); }
    [[nodiscard]] const Makeup& usual() const { return usual_; }
    [[nodiscard]] bool is_usual(const Makeup& part) const { return part.kind == usual_.kind; }
    [[nodiscard]] std::string contrast(const Makeup& odd, const char* noun) const {
        const int others = count(usual_);
        return fmt::format("it has {}, where {} {} {}", odd.kind, counted(others, noun),
                           others == 1 ? "has" : "have", usual_.kind);
    }

private:
    std::map<std::string, int> counts_;
    Makeup usual_;
};

Makeup makeup_of(const RankRecord& rank) {
    return {rank.hardware(), {double(rank.gpus.size()) / rank.gpu_sharers, rank.cpu_workers}};
}

Makeup makeup_of(const std::vector<RankRecord>& ranks_on_node) {
    int workers = 0;
    std::map<std::string, double> shares_by_name;
    for (const RankRecord& rank : ranks_on_node) {
        workers += rank.cpu_workers;
        for (const std::string& name : rank.gpus) shares_by_name[name] += 1.0 / rank.gpu_sharers;
    }
    Makeup node{fmt::format("{} with {} on {}", counted(std::ssize(ranks_on_node), "rank"),
                            counted(workers, "CPU worker"), ranks_on_node.front().processor),
                {0, workers}};
    for (const auto& [name, shares] : shares_by_name) {
        node.kind += fmt::format(" and {:.0f} x {}", shares, name);
        node.gpus_and_workers.first += std::round(shares);
    }
    return node;
}

}  // namespace

std::vector<Suspect> odd_parts(const std::vector<RankRecord>& ranks) {
    std::map<std::string, std::vector<RankRecord>> by_node;
    Census of_ranks;
    Census of_nodes;
    for (const RankRecord& rank : ranks) {
        by_node[rank.host].push_back(rank);
        of_ranks.add(makeup_of(rank));
    }
    for (const auto& [name, its_ranks] : by_node) of_nodes.add(makeup_of(its_ranks));
    // Like nodes may each divide their cores unevenly, or have one rank with no GPU.
    const bool most_set_the_rule =
        by_node.size() == 1 && 2 * of_ranks.count(of_ranks.usual()) > std::ssize(ranks);

    std::vector<Suspect> found;
    for (const auto& [name, its_ranks] : by_node) {
        if (const Makeup node = makeup_of(its_ranks); !of_nodes.is_usual(node)) {
            found.push_back({Part::of_node(name), of_nodes.contrast(node, "node")});
            continue;
        }
        for (const RankRecord& rank : its_ranks) {
            const Makeup part = makeup_of(rank);
            if (!of_ranks.is_usual(part) && (most_set_the_rule || of_ranks.count(part) == 1))
                found.push_back({Part::of(rank), of_ranks.contrast(part, "rank")});
        }
    }
    return found;
}

std::vector<Suspect> unusable_gpus(const std::vector<RankRecord>& ranks) {
    std::vector<Suspect> found;
    std::set<std::pair<std::string, std::string>> seen;
    for (const RankRecord& rank : ranks) {
        for (const std::string& problem : rank.gpu_problems) {
            if (seen.emplace(rank.host, problem).second)
                found.push_back({Part::of(rank), problem, true});
        }
    }
    return found;
}

}  // namespace inlay::health
