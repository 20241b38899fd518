#pragma once
// `inlay bench --sweep`: a routine over sizes and shapes, to find where it falls behind its peer.

#include "drivers/tool/bench/benchmark.hpp"
#include "drivers/tool/bench/table.hpp"

namespace inlay::bench {

/// For each order, the square case and the oblong ones that the benchmark can make.
std::vector<Workload> sweep_of(const Benchmark& benchmark, Workload load,
                               const std::vector<Index>& orders);

/// Prints a bar for each ratio, the worst first. It also draws them as
/// SVG, unless the file's name is empty.
void chart_sweep(const Ratios& ratios, const std::string& file);

}  // namespace inlay::bench
