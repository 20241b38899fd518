#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "algorithms/common/host_columns.hpp"
#include "codelets/entrywise/row_norms.hpp"
#include "runtime/data/tiled_matrix.hpp"
#include "runtime/graph/graph.hpp"

namespace inlay {

/// A norm whose tasks have been submitted.
class PendingNorm {
public:
    /// `kind` is how the parts' norms combine.
    explicit PendingNorm(codelets::VectorNorm kind) : kind_(kind) {}

    /// Makes a place for one more part. They combine in this order, however they arrive.
    [[nodiscard]] std::size_t expect_part();
    void set_part(std::size_t part, Block<const double> row_norms);
    /// Collective, once the graph has been waited for. NaN if any entry is.
    [[nodiscard]] double value(const Communicator& ranks) const;

private:
    codelets::VectorNorm kind_;
    std::mutex mutex_;
    std::vector<double> parts_;
};

template <class T>
std::shared_ptr<const PendingNorm> norm(Graph& graph, Norm kind, const TiledMatrix<T>& a);

/// Each row's 1-norm, on every rank. It waits for the graph.
template <class T>
std::vector<double> row_sums(Graph& graph, const TiledMatrix<T>& a);

/// |A| W on every rank, where |A| has the moduli of A's entries. With a triangle, A is Hermitian,
/// and only that is read. It waits for the graph.
template <class T>
ColumnsOf<double> weighted_row_sums(Graph& graph, const TiledMatrix<T>& a,
                                    std::optional<Triangle> hermitian,
                                    const ColumnsOf<double>& weights);

/// The largest magnitude of any real or imaginary part, where a NaN counts as infinite. It waits
/// for the graph, and sends only the graph's own messages, so later calls may be made meanwhile.
template <class T>
double largest_part(Graph& graph, const TiledMatrix<T>& a);

}  // namespace inlay
