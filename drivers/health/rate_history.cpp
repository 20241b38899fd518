#include "drivers/health/rate_history.hpp"

#include <algorithm>
#include <utility>

namespace inlay::health {

void RateHistory::add(double time, double rate) {
    if (count_++ == 0) first_time_ = time;
    last_time_ = time;
    lowest_ = std::min(lowest_, rate);
    highest_ = std::max(highest_, rate);

    constexpr double bin_width = 1e-3;
    Bin& bin = bins_[std::llround(std::log(std::max(rate, 1e-300)) / bin_width)];
    ++bin.count;
    bin.sum += rate;

    // Welford's updates, which lose no digits however long the history.
    const double from_old_mean = time - mean_time_;
    mean_time_ += from_old_mean / double(count_);
    mean_rate_ += (rate - mean_rate_) / double(count_);
    time_by_time_ += from_old_mean * (time - mean_time_);
    time_by_rate_ += from_old_mean * (rate - mean_rate_);

    add_to_stretch(time, rate);
}

// A stretch is long enough that one hiccup does not set its rate.
void RateHistory::add_to_stretch(double time, double rate) {
    constexpr Index fewest_rates = 3;
    const double least_seconds = stretch_.count >= fewest_rates ? 60 : 1200;
    if (stretch_.count > 0 && time - stretch_began_ >= least_seconds) {
        slowest_stretch_ = std::min(slowest_stretch_, stretch_.mean());
        fastest_stretch_ = std::max(fastest_stretch_, stretch_.mean());
        count_of_last_stretch_ = std::exchange(stretch_, {}).count;
    }
    if (stretch_.count++ == 0) stretch_began_ = time;
    stretch_.sum += rate;
}

double RateHistory::steadiness() const {
    if (fastest_stretch_ <= 0) return 1;
    const double latest =
        stretch_.count >= count_of_last_stretch_ ? stretch_.mean() : slowest_stretch_;
    return std::min(slowest_stretch_, latest) / std::max(fastest_stretch_, latest);
}

double RateHistory::nth_lowest(Index n) const {
    for (const auto& [logarithm, bin] : bins_) {
        if (n < bin.count) return std::clamp(bin.mean(), lowest_, highest_);
        n -= bin.count;
    }
    return 0;
}

double RateHistory::median() const {
    return (nth_lowest((count_ - 1) / 2) + nth_lowest(count_ / 2)) / 2;
}

// How many rates lie below the true median is binomial.
double RateHistory::bound_on_median() const {
    constexpr double deviations = 2.33;
    const double place = (double(count_) + deviations * std::sqrt(double(count_))) / 2;
    return nth_lowest(std::min(count_ - 1, Index(std::ceil(place))));
}

std::optional<double> RateHistory::drift() const {
    constexpr Index fewest = 5;
    if (count_ < fewest || time_by_time_ <= 0 || mean_rate_ <= 0) return {};
    return time_by_rate_ / time_by_time_ * (last_time_ - first_time_) / mean_rate_;
}

}  // namespace inlay::health
