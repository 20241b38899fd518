#pragma once
// A race's results as a table, as CSV and as a chart. Each takes the "entrants" of its JSON.

#include <nlohmann/json.hpp>

namespace inlay::bench {

void print_standings(const nlohmann::json& entrants);
std::string standings_as_csv(const nlohmann::json& entrants);
/// Lines over the order or the GPUs' memory if one of those was swept, and else bars.
std::string standings_as_chart(const nlohmann::json& entrants, const std::string& title);

}  // namespace inlay::bench
