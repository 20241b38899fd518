#pragma once

#include <map>
#include <string>
#include <vector>

#include "inlay/types.hpp"

namespace inlay::health {

/// Runs that should all leave the same bits. What most of them leave is taken to be right.
class Repeats {
public:
    /// Of each rank's share.
    using Checksums = std::map<int, std::string>;

    /// Runs that agree with one another.
    struct Outcome {
        Checksums checksums;
        Index first_run = 0;
        Index runs = 0;
    };

    /// Whether this run left bits that none before it has, though it is not the first.
    bool add(Index run, const Checksums& checksums);

    [[nodiscard]] Index runs() const { return runs_; }
    [[nodiscard]] Index differing_runs() const { return runs_ - usual().runs; }
    /// The first few that are not the usual one.
    [[nodiscard]] std::vector<Outcome> odd_outcomes() const;
    [[nodiscard]] std::vector<int> differing_ranks(const Outcome& odd) const;

private:
    [[nodiscard]] const Outcome& usual() const;

    std::vector<Outcome> outcomes_;
    Index runs_ = 0;
};

}  // namespace inlay::health
