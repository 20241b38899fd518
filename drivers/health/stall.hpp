#pragma once

#include "drivers/health/records.hpp"

namespace inlay::health {

enum class RankState {
    waiting,  ///< It answers, and has no task that it could run.
    busy,     ///< It answers, and has a task that does not end.
    silent
};

/// As the rank `witness` sees it. `states` has the
/// ranks that it knows of, and `nodes` has every rank's.
Stall diagnose_stall(const std::map<int, RankState>& states, int witness,
                     const std::vector<std::string>& nodes, double seconds);

/// Of ranks that were gone when the job was told to stop. It is empty if none was, or if the
/// witness's own node may be the one that is cut off.
std::optional<Stall> diagnose_loss(const std::map<int, RankState>& states, int witness,
                                   const std::vector<std::string>& nodes, double seconds);

}  // namespace inlay::health
