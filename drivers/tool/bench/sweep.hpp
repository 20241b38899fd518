#pragma once
// `inlay bench --sweep`: a routine over sizes and shapes, to find where it falls behind its peer.

#include "drivers/tool/bench/benchmark.hpp"
#include "drivers/tool/bench/table.hpp"

namespace inlay::bench {

/// For each order, the square case and the oblong ones that the benchmark can make. The
/// last order also gets each hard kind of entries, if the benchmark takes them.
std::vector<Workload> sweep_of(const Benchmark& benchmark, Workload load,
                               const std::vector<Index>& orders);

const char* name_of(Entries entries);
/// By columns.
std::vector<double> hard_entries(Entries kind, Shape shape);

/// Prints both times and a bar for each ratio, the worst first. It also draws them as
/// SVG, unless the file's name is empty.
void chart_sweep(const Ratios& ratios, const std::string& file);

}  // namespace inlay::bench
