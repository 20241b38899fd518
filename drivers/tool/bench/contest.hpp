#pragma once

#include <functional>
#include <string>
#include <vector>

#include "inlay/types.hpp"

namespace inlay::bench {

/// Each one's name and seconds.
using Stages = std::vector<std::pair<std::string, double>>;

struct Sample {
    double seconds = 0;
    double error = 0;      ///< Inlay's scaled residual; peers are checked only by their status.
    double workspace = 0;  ///< Inlay's, as a share of its operands.
    double emulated = 0;   ///< The share of Inlay's flops.
    Stages stages{};       ///< From one more call, which waits after each.
};

/// One way of doing the work. `run` sets up its own operands, times the call, and frees them.
struct Contender {
    std::string name;
    double work = 0;  ///< Flops, or bytes for a transfer.
    std::function<Sample()> run;
};

struct Standing {
    std::string name;
    std::vector<double> rates;  ///< In 1e9 a second, in the order of the runs.
    double error = 0;           ///< The worst run's. NaN is the worst.
    double workspace = 0;
    double emulated = 0;
    Stages stages;  ///< The last run's.
    double work = 0;

    [[nodiscard]] double median_rate() const;
    [[nodiscard]] double median_seconds() const { return work / median_rate() / 1e9; }
};

/// Runs the contenders in turn, `rounds` times over, so that a drifting clock or a noisy
/// neighbour affects them alike.
std::vector<Standing> hold_contest(const std::vector<Contender>& contenders, int rounds);

}  // namespace inlay::bench
