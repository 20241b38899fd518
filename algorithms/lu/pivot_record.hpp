#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "runtime/graph/graph.hpp"

namespace inlay {

/// The host's copy of a factorization's pivots. It fills as the panels' tasks end, and is complete,
/// on every rank of the matrix's grid, once the graph has been waited for.
class PivotRecord : public std::enable_shared_from_this<PivotRecord> {
public:
    /// Unless `callers` is empty, it gets the pivots too, counted from 1 as in LAPACK.
    PivotRecord(Index count, std::span<Index> callers)
        : rows_(count), zero_(count), arrived_(count), missing_(count), callers_(callers) {}

    /// Step i swapped row i with rows()[i].
    [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }
    /// LAPACK's info: the first column with a zero pivot, counted from 1, or 0.
    [[nodiscard]] Index first_zero() const;

    /// Takes in the pivots of the panel that starts at row `first`, when its task has found them.
    void take_in(Graph& graph, const Tile<int>& pivots, Index first, Index height);

    // For a submitter whose next tasks depend on the values.
    void wait_for_panel(Graph& graph, Index first) const;
    void wait(Graph& graph) const;

private:
    std::vector<Index> rows_;
    std::vector<char> zero_;
    std::vector<std::atomic<bool>> arrived_;  // at each panel's first row
    std::atomic<Index> missing_;
    std::span<Index> callers_;
};

/// LAPACK's pivots, counted from 0. Throws for one that is not among this many rows.
std::vector<Index> rows_of_pivots(std::span<const Index> pivots, Index rows);

}  // namespace inlay
