#pragma once

#include <cmath>
#include <map>
#include <optional>

#include "inlay/types.hpp"

namespace inlay::health {

/// The statistics of rates over time, in memory that does not grow with their number.
class RateHistory {
public:
    /// In the order of time.
    void add(double time, double rate);

    [[nodiscard]] Index count() const { return count_; }
    [[nodiscard]] double lowest() const { return lowest_; }
    [[nodiscard]] double highest() const { return highest_; }
    /// To within 0.1%.
    [[nodiscard]] double median() const;
    /// The median of many more such rates would lie below this, 99 times in 100. Of ten rates or
    /// fewer, it is the highest.
    [[nodiscard]] double bound_on_median() const;
    /// How much a fitted line changes from the first time to the last, as a share of the mean rate.
    /// It is empty for fewer than five rates.
    [[nodiscard]] std::optional<double> drift() const;
    /// From the first time to the last.
    [[nodiscard]] double span() const { return last_time_ - first_time_; }
    /// The mean rate of the slowest stretch of time over that of the fastest. A fitted line misses
    /// a dip in the middle, and most of one at the end.
    [[nodiscard]] double steadiness() const;

private:
    struct Bin {
        Index count = 0;
        double sum = 0;
        [[nodiscard]] double mean() const { return sum / double(count); }
    };
    void add_to_stretch(double time, double rate);
    [[nodiscard]] double nth_lowest(Index n) const;

    Index count_ = 0;
    double lowest_ = HUGE_VAL;
    double highest_ = 0;
    std::map<Index, Bin> bins_;  // by the rate's logarithm
    double first_time_ = 0;
    double last_time_ = 0;
    double mean_time_ = 0;
    double mean_rate_ = 0;
    double time_by_time_ = 0;  // sums of products of the distances from those means
    double time_by_rate_ = 0;

    Bin stretch_;  // the one under way
    double stretch_began_ = 0;
    Index count_of_last_stretch_ = 0;
    double slowest_stretch_ = HUGE_VAL;
    double fastest_stretch_ = 0;
};

}  // namespace inlay::health
