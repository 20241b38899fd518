#include "algorithms/lu/pivot_record.hpp"

#include <algorithm>

#include "codelets/lu/pivots.hpp"
#include "runtime/base/error.hpp"

namespace inlay {

Index PivotRecord::first_zero() const {
    const auto zero = std::find(zero_.begin(), zero_.end(), 1);
    return zero == zero_.end() ? 0 : zero - zero_.begin() + 1;
}

void PivotRecord::take_in(Graph& graph, const Tile<int>& pivots, Index first, Index height) {
    graph.on_host(read(pivots), [this, kept = shared_from_this(), first, height](auto table) {
        // After a failure the table holds anything, but the same on all ranks. They must still
        // agree on the messages that follow, so the rows are kept in range.
        const codelets::Pivots<const int> found{table};
        for (Index t = 0; t < found.count(); ++t) {
            rows_[first + t] = first + std::clamp<Index>(found.row(t), t, height - 1);
            zero_[first + t] = char(found.first_zero() == t + 1);
            if (!callers_.empty()) callers_[first + t] = rows_[first + t] + 1;
        }
        arrived_[first] = true;
        missing_ -= found.count();
    });
}

// A simulation finds no pivots, so these also end when the graph does.
void PivotRecord::wait_for_panel(Graph& graph, Index first) const {
    graph.sequence()->wait_until(
        [&](const auto& live) { return arrived_[first] || live.operations == 0; });
}

void PivotRecord::wait(Graph& graph) const {
    graph.sequence()->wait_until(
        [&](const auto& live) { return missing_ == 0 || live.operations == 0; });
}

std::vector<Index> rows_of_pivots(std::span<const Index> pivots, Index rows) {
    std::vector<Index> from_zero;
    from_zero.reserve(pivots.size());
    for (const Index pivot : pivots) {
        require(pivot >= 1 && pivot <= rows, "pivots[{}] is {}, outside rows 1 to {}",
                from_zero.size(), pivot, rows);
        from_zero.push_back(pivot - 1);
    }
    return from_zero;
}

}  // namespace inlay
