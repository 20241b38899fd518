#pragma once
// The part of the page that says what is wrong, and what to do.

#include "drivers/acceptance/assessment.hpp"

namespace inlay::report {

/// Such as "burn-in.json, started 2026-01-02T10:00:00Z".
std::string title_of(const health::Summary& step);

/// `has_directory` says that it is an acceptance's, which has a list of nodes and can be resumed.
std::string verdict_section(const acceptance::Assessment& verdict, bool has_directory);
/// Each one's own verdict, from the worst, and among equals from the latest.
std::string steps_section(const std::vector<health::Summary>& by_date);
std::string expectations_section(const std::optional<acceptance::Expectations>& expected,
                                 const std::vector<health::Summary>& steps);
/// Each node's figures, from the worst.
std::string hosts_section(const acceptance::Assessment& verdict,
                          const std::vector<health::Summary>& steps);

}  // namespace inlay::report
