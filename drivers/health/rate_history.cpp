#include "drivers/health/rate_history.hpp"

#include <algorithm>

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
}

double RateHistory::nth_lowest(Index n) const {
    for (const auto& [logarithm, bin] : bins_) {
        if (n < bin.count) return std::clamp(bin.sum / double(bin.count), lowest_, highest_);
        n -= bin.count;
    }
    return 0;
}

double RateHistory::median() const {
    return (nth_lowest((count_ - 1) / 2) + nth_lowest(count_ / 2)) / 2;
}

std::optional<double> RateHistory::drift() const {
    constexpr Index fewest = 5;
    if (count_ < fewest || time_by_time_ <= 0 || mean_rate_ <= 0) return {};
    return time_by_rate_ / time_by_time_ * (last_time_ - first_time_) / mean_rate_;
}

}  // namespace inlay::health
