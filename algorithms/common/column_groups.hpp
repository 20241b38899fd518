#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "algorithms/common/tuning.hpp"
#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// The column strips of an output that needs all of A, in groups that each take one pass over A.
/// Small groups finish early, so that they can leave the GPU while the next are worked on; but a
/// pass is dear where A has to be sent, copied, or brought to the GPU again.
template <class In, class Out>
std::vector<std::vector<Strip>> column_groups(const Graph& graph, const TiledMatrix<In>& a,
                                              const TiledMatrix<Out>& output) {
    const std::vector<Strip> strips = output.col_strips();
    if (!graph.has_gpus() || graph.ranks().size() > 1 || a.conjugated()) return {strips};
    const auto room = double(graph.gpu_memory());
    // Each GPU needs all of A.
    const bool resident = a.shape().entries() * sizeof(In) < room / graph.gpu_count() / 2;
    const double column_bytes = double(output.rows()) * sizeof(Out) + double(a.cols()) * sizeof(In);
    double most_columns = resident ? 0 : room / 2 / column_bytes;
    if (const DeviceCache* const cache = graph.device_cache(); cache && !resident) {
        // Narrow tiles of A need less than the other half. Each GPU gets as many whole strips.
        const Shape tile{a.row_strips().front().indices.size(),
                         a.col_strips().front().indices.size()};
        const double spare =
            double(cache->budget()) - tuning::panels_in_transit * tile.entries() * sizeof(In);
        const auto width = double(strips.front().indices.size());
        most_columns = std::max(
            most_columns, graph.gpu_count() * width * std::floor(spare / column_bytes / width));
    }
    std::vector<std::vector<Strip>> groups;
    Index columns = 0;
    for (const Strip& strip : strips) {
        columns += strip.indices.size();
        if (groups.empty() || double(columns) > most_columns) {
            groups.emplace_back();
            columns = strip.indices.size();
        }
        groups.back().push_back(strip);
    }
    return groups;
}

}  // namespace inlay
