#pragma once
// What the ranks' hardware shows before anything is solved.

#include "drivers/health/records.hpp"

namespace inlay::health {

/// The nodes that differ from most others. On the rest, the ranks that do, or that are like no
/// other.
std::vector<Suspect> odd_parts(const std::vector<RankRecord>& ranks);

/// The GPUs that are present and cannot be used, once for each node.
std::vector<Suspect> unusable_gpus(const std::vector<RankRecord>& ranks);

}  // namespace inlay::health
