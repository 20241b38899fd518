#include "drivers/health/outliers.hpp"

#include "drivers/common/relative_rates.hpp"
#include "drivers/health/wording.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::health {
namespace {

constexpr std::array all_measures{&measures::dgemm, &measures::memory,  &measures::gpu_memory,
                                  &measures::bus,   &measures::network, &measures::link};

const RankRecord& next_in_ring(const std::vector<RankRecord>& ranks, std::size_t rank) {
    return ranks[(rank + 1) % ranks.size()];
}

/// Each rank's rate over that of like ones.
std::vector<std::optional<double>> compare(const Measure* measure,
                                           const std::vector<RankRecord>& ranks,
                                           const std::vector<RankRates>& rates) {
    std::vector<driver::Reading> readings;
    for (std::size_t number = 0; number < rates.size(); ++number) {
        const RankRecord& rank = ranks[number];
        std::string kind = rank.hardware();
        if (measure == &measures::memory)
            kind = fmt::format("{} {}", rank.processor, rank.cpu_workers);
        if (measure == &measures::network) kind = "between nodes";
        if (measure == &measures::link)
            kind = rank.host == next_in_ring(ranks, number).host ? "within one" : "between nodes";
        readings.push_back({kind, rates[number].*measure->rate});
    }
    return driver::relative_rates(readings);
}

/// One module of 32 is 3%.
std::vector<Suspect> nodes_with_less_memory(const std::vector<RankRecord>& ranks) {
    constexpr double odd_below = 0.98;
    std::set<std::string> seen;
    std::vector<driver::Reading> readings;
    for (const RankRecord& rank : ranks) {
        const bool first = seen.insert(rank.host).second;
        readings.push_back({rank.processor, first ? rank.host_memory_bytes.value_or(0) : 0});
    }
    const auto relative = driver::relative_rates(readings);
    std::vector<Suspect> found;
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
        const double share = relative[rank].value_or(1);
        if (share >= odd_below) continue;
        const double bytes = readings[rank].rate;
        found.push_back({Part::of_node(ranks[rank].host),
                         fmt::format("it has {} of memory, where like nodes have {}",
                                     format_bytes(bytes), format_bytes(bytes / share))});
    }
    return found;
}

}  // namespace

std::vector<Suspect> outliers(const std::vector<RankRecord>& ranks,
                              const std::vector<RankRates>& rates) {
    std::vector<Suspect> found = nodes_with_less_memory(ranks);
    std::set<std::string> with_slow_network;
    for (const Measure* measure : all_measures) {
        const auto relative = compare(measure, ranks, rates);
        for (std::size_t number = 0; number < rates.size(); ++number) {
            const double share = relative[number].value_or(1);
            if (share >= measure->outlier_below) continue;
            const RankRecord& rank = ranks[number];
            const RankRecord& next = next_in_ring(ranks, number);
            const std::string has = fmt::format("has {:.0f}% of like ones' rate", 100 * share);
            if (measure == &measures::network) with_slow_network.insert(rank.host);
            if (measure != &measures::link) {
                found.push_back({Part::of(rank), fmt::format("its {} {}", measure->name, has)});
            } else if (rank.host == next.host) {
                found.push_back({Part::of(rank), "its link to " + next.name() + " " + has});
            } else if (!with_slow_network.contains(rank.host) &&
                       !with_slow_network.contains(next.host)) {
                found.push_back({{fmt::format("the link from {} to {}", rank.host, next.host), ""},
                                 "it " + has + ", though neither node is slow with another"});
            }
        }
    }
    return found;
}

std::string format_check(const JobRecord& job) {
    const std::vector<RankRates>& rates = job.check.value();
    std::vector<std::string> lines(rates.size());
    std::string uncompared;
    for (const Measure* measure : all_measures) {
        std::vector<int> unmatched;
        const auto relative = compare(measure, job.ranks, rates);
        for (std::size_t rank = 0; rank < rates.size(); ++rank) {
            const double rate = rates[rank].*measure->rate;
            if (rate == 0) continue;
            lines[rank] += fmt::format("{} {} {:.4g} {}", lines[rank].empty() ? ":" : ",",
                                       measure->name, rate / 1e9, measure->unit);
            if (!relative[rank]) unmatched.push_back(int(rank));
        }
        if (unmatched.empty()) continue;
        uncompared += fmt::format("Not compared, as no other is like it: {}, on {}\n",
                                  measure->name, name_of_ranks(unmatched));
    }
    std::string text;
    for (std::size_t rank = 0; rank < rates.size(); ++rank)
        text += job.ranks[rank].name() + lines[rank] + "\n";
    const bool lone = rates.size() == 1;
    text += lone ? "With one rank, nothing was compared.\n" : uncompared;
    const std::vector<Suspect>& suspects = job.verdict.value().suspects;
    for (const Suspect& suspect : suspects)
        text += fmt::format("Outlier: {}: {}\n", suspect.name, suspect.evidence);
    return lone || !suspects.empty() ? text : text + "There are no outliers.\n";
}

}  // namespace inlay::health
