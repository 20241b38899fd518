#include "drivers/health/repeats.hpp"

#include <algorithm>

namespace inlay::health {

bool Repeats::add(Index run, const Checksums& checksums) {
    constexpr std::size_t most_outcomes = 16;
    ++runs_;
    const auto same = std::ranges::find(outcomes_, checksums, &Outcome::checksums);
    if (same != outcomes_.end()) {
        ++same->runs;
        return false;
    }
    if (outcomes_.size() == most_outcomes) return false;
    outcomes_.push_back({checksums, run, 1});
    return outcomes_.size() > 1;
}

const Repeats::Outcome& Repeats::usual() const {
    return *std::ranges::max_element(outcomes_, {}, &Outcome::runs);
}

std::vector<Repeats::Outcome> Repeats::odd_outcomes() const {
    std::vector<Outcome> odd = outcomes_;
    odd.erase(odd.begin() + (&usual() - outcomes_.data()));
    return odd;
}

std::vector<int> Repeats::differing_ranks(const Outcome& odd) const {
    std::vector<int> ranks;
    const Checksums& right = usual().checksums;
    for (const auto& [rank, checksum] : odd.checksums) {
        if (!right.contains(rank) || right.at(rank) != checksum) ranks.push_back(rank);
    }
    return ranks;
}

}  // namespace inlay::health
