#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "runtime/starpu/executor.hpp"

namespace inlay {

/// Of the work on one column, or block of columns.
using PriorityAt = std::function<std::optional<Priority>(Index)>;

/// For a right-looking factorization. A task's priority is the time from it to the end along the
/// longest path. Each step's tasks are shorter than the last's, so both kinds of link in a path,
/// panels and updates, sum to squares.
class PanelPriorities {
public:
    /// `panels_held` is how many of the first panel's size fit in the workspace. `cores` are those
    /// of one rank, and `process_columns` share the steps' updates.
    PanelPriorities(Index steps, double panels_held, bool on_gpu, int cores, int process_columns)
        : steps_(double(steps)),
          panels_held_(panels_held),
          panel_cost_(on_gpu ? 4 : 1),
          cores_(cores),
          process_columns_(process_columns) {}

    /// For step k's work on block column j. Far columns are as pressing as the last panel that the
    /// workspace holds, which waits for this step's memory.
    [[nodiscard]] Priority of(Index k, Index j) const {
        const double left = 1 - double(k) / steps_;
        const double due = std::min(double(j), double(k) + panels_held_ / left);
        const double left_when_due = std::max(0.0, 1 - due / steps_);
        const double path = left * left + panel_cost_ * left_when_due * left_when_due;

        const bool urgent = j <= k + 1;
        return {int(path / (1 + panel_cost_) * (1 << 29)) - int(j - k), urgent,
                urgent ? crew_at(k) : 1};
    }
    /// For step k's work that no later panel waits for.
    [[nodiscard]] Priority of_rest(Index k) const { return {of(k, Index(steps_)).level}; }

private:
    /// Enough cores that the next panel is ready before the others have finished step k's updates.
    [[nodiscard]] int crew_at(Index k) const {
        constexpr double chain_in_updates = 3;
        constexpr int largest_crew = 16;
        const double updates_for_a_core =
            (steps_ - double(k)) / process_columns_ / std::max(1, cores_);
        return int(std::min<double>(std::ceil(chain_in_updates / updates_for_a_core),
                                    std::min(cores_, largest_crew)));
    }

    double steps_;
    double panels_held_;
    double panel_cost_;  // in updates of one column
    int cores_;
    int process_columns_;
};

/// For short work that other ranks wait for: it goes before all that only this rank needs.
inline std::optional<Priority> awaited_elsewhere(std::optional<Priority> priority) {
    if (priority) priority->level += 1 << 29;
    return priority;
}

}  // namespace inlay
