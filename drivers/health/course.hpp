#pragma once

#include "drivers/health/records.hpp"

namespace inlay::health {

/// The lowest and the highest of some numbers.
struct Span {
    double least = HUGE_VAL, most = -HUGE_VAL;

    /// It leaves out what is no number.
    void add(std::optional<double> number);
    void add(const Span& other);
    [[nodiscard]] bool empty() const { return least > most; }
};

/// How a job's runs went over time, as finely as a chart can show it. Its memory does not grow with
/// their number.
class Course {
public:
    /// Runs of one problem that ended at about the same time, and are all good or all bad.
    struct Stretch {
        ProblemSize problem;
        bool bad = false;
        Span time{}, gflops{}, residual{};
        Span watts{}, celsius{};  ///< Over their GPUs.
    };

    void add(const Run& run);

    /// In the order of time.
    [[nodiscard]] std::vector<Stretch> stretches() const;
    [[nodiscard]] Span over_all(Span Stretch::*reading) const;
    /// When the last run ended.
    [[nodiscard]] double seconds() const { return seconds_; }
    /// The fastest that did not fail.
    [[nodiscard]] const std::optional<Run>& best_run() const { return best_run_; }

private:
    void merge(const Stretch& stretch);

    double seconds_ = 0;
    double seconds_in_slot_ = 1e-3;
    std::map<std::tuple<Index, ProblemSize, bool>, Stretch> by_slot_;
    std::optional<Run> best_run_;
};

}  // namespace inlay::health
