#pragma once

#include <algorithm>
#include <optional>

#include "runtime/starpu/task.hpp"

namespace inlay {

/// For a right-looking factorization. A task's priority is the time from it to the end along the
/// longest path. Each step's tasks are shorter than the last's, so both kinds of link in a path,
/// panels and updates, sum to squares.
class PanelPriorities {
public:
    /// `panels_held` is how many of the first panel's size fit in the workspace.
    PanelPriorities(Index steps, double panels_held, bool on_gpu)
        : steps_(double(steps)), panels_held_(panels_held), panel_cost_(on_gpu ? 4 : 1) {}

    /// For step k's work on block column j. Far columns are as pressing as the last panel that the
    /// workspace holds, which waits for this step's memory.
    [[nodiscard]] Priority of(Index k, Index j) const {
        const double left = 1 - double(k) / steps_;
        const double due = std::min(double(j), double(k) + panels_held_ / left);
        const double left_when_due = std::max(0.0, 1 - due / steps_);
        const double path = left * left + panel_cost_ * left_when_due * left_when_due;

        return {int(path / (1 + panel_cost_) * (1 << 29)) - int(j - k), j <= k + 1};
    }
    /// For step k's work that no later panel waits for.
    [[nodiscard]] Priority of_rest(Index k) const { return {of(k, Index(steps_)).level}; }

private:
    double steps_;
    double panels_held_;
    double panel_cost_;  // in updates of one column
};

/// For short work that other ranks wait for: it goes before all that only this rank needs.
inline std::optional<Priority> awaited_elsewhere(std::optional<Priority> priority) {
    if (priority) priority->level += 1 << 29;
    return priority;
}

}  // namespace inlay
