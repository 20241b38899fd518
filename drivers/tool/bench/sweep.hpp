#pragma once
// `inlay bench --sweep`: a routine over sizes and shapes, to find where it falls behind its peer.

#include <nlohmann/json.hpp>

#include "drivers/tool/bench/benchmark.hpp"

namespace inlay::bench {

/// For each order, the square case and the oblong ones that the benchmark can make.
std::vector<Workload> sweep_of(const Benchmark& benchmark, Workload load,
                               const std::vector<Index>& orders);

/// Prints a bar for the ratio of each of a table's rows, the worst first. It also draws them as
/// SVG, unless the file's name is empty.
void chart_sweep(const nlohmann::json& rows, const std::string& file);

}  // namespace inlay::bench
