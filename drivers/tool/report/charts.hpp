#pragma once

#include "drivers/health/records.hpp"

namespace inlay::report {

/// SVG with a mark for each run, in a colour for each problem. Marks that fall together are drawn
/// once, so its size does not grow with the runs.
std::string chart_rates(const std::vector<health::Run>& runs);

/// SVG of one bar, for a rate over that of like ranks.
std::string chart_relative_rate(double relative, bool suspect);

}  // namespace inlay::report
