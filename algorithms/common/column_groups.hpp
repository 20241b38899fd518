#pragma once

#include <algorithm>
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
    if (const DeviceCache* const cache = graph.device_cache(); cache != nullptr && !resident) {
        // Narrow tiles of A leave more than half. That is taken as far as it saves a pass.
        const Shape tile{a.row_strips().front().indices.size(),
                         a.col_strips().front().indices.size()};
        const double spare =
            double(cache->budget()) - tuning::panels_in_transit * tile.entries() * sizeof(In);
        const Index width = strips.front().indices.size();
        const Index on_each_gpu = ceil_div(std::ssize(strips), graph.gpu_count());
        const auto fitting = Index(std::max(1.0, spare / column_bytes / double(width)));
        const Index in_a_pass = ceil_div(on_each_gpu, ceil_div(on_each_gpu, fitting));
        most_columns = std::max(most_columns, double(graph.gpu_count() * in_a_pass * width));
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
