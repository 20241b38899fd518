#pragma once
// What a result file's `ranks` show before anything is solved. Each finding is an entry of a
// verdict's `suspects`.

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace inlay::health {

/// The same for ranks that should be equally fast.
std::string kind_of_rank(const nlohmann::json& rank);

/// The hosts that differ from most others. On the rest, the ranks that do, or that have no peer.
nlohmann::json odd_parts(const nlohmann::json& ranks);

/// The GPUs that are present and cannot be used, once for each host.
nlohmann::json unusable_gpus(const nlohmann::json& ranks);

}  // namespace inlay::health
