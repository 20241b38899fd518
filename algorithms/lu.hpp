#pragma once

#include <memory>
#include <vector>

#include "runtime/graph.hpp"
#include "runtime/tiled_matrix.hpp"

namespace inlay {

/// What a factorization finds. It is complete, on every rank of the matrix's grid, once the graph
/// has been waited for.
class PivotRecord {
public:
    explicit PivotRecord(Index count) : rows_(count), zero_(count) {}

    /// Step i swapped row i with rows()[i].
    [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }
    /// LAPACK's info: the first column with a zero pivot, counted from 1, or 0.
    [[nodiscard]] Index first_zero() const;

    /// For the thread that submitted the factorization: waits until all pivots are known.
    void wait() const {
        for (const auto& arrival : arrivals_) arrival.wait();
    }

    void expect(std::shared_future<void> arrival) { arrivals_.push_back(std::move(arrival)); }
    /// Takes in a panel's pivots. Different panels' may arrive at once.
    void note(Index first, Block<const int> panel_pivots, Index height);

private:
    std::vector<Index> rows_;
    std::vector<char> zero_;
    std::vector<std::shared_future<void>> arrivals_;
};

/// P A = L U with partial pivoting, in place, as LAPACK's getrf. Each of A's column blocks is a
/// panel. Only floats take `updates` below their own precision, and for FP16
/// the 1-norms of their columns must be near 1.
template <class T>
std::shared_ptr<const PivotRecord> factor_lu(Graph& graph, const TiledMatrix<T>& a,
                                             Precision updates = Precision::fp32);

/// Gaussian elimination of [A | B], as HPL does it: A's upper triangle becomes U and B becomes
/// inverse(L) P B, while L itself is not kept. B has A's row distribution and grid.
template <class T>
std::shared_ptr<const PivotRecord> eliminate(Graph& graph, const TiledMatrix<T>& a,
                                             const TiledMatrix<T>& b);

/// The groups of columns that LU keeps on the GPUs, one after another.
template <class T>
std::vector<Range> lu_groups(const Graph& graph, const TiledMatrix<T>& a);

/// Block-cyclic tiles that LU can work in.
Distribution lu_distribution(Shape shape, Index width, const ProcessGrid& grid);

}  // namespace inlay
