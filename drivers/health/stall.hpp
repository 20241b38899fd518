#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace inlay::health {

enum class RankState {
    waiting,  ///< It answers, and has no task that it could run.
    busy,     ///< It answers, and has a task that does not end.
    silent
};

/// A result file's `stall`: who holds up whom, as the rank `witness` sees it. `states` has the
/// ranks that it knows of, and `hosts` has every rank's.
nlohmann::json diagnose_stall(const std::map<int, RankState>& states, int witness,
                              const std::vector<std::string>& hosts, double seconds);

}  // namespace inlay::health
