#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "codelets/row_norms.hpp"
#include "runtime/graph.hpp"
#include "runtime/tiled_matrix.hpp"

namespace inlay {

/// A norm whose tasks have been submitted.
class PendingNorm {
public:
    PendingNorm(codelets::VectorNorm kind, Index rows) : kind_(kind), row_norms_(rows) {}

    /// Takes in one tile's row norms.
    void join(const IndexSet& rows, const double* norms);
    /// Collective, once the graph has been waited for. NaN if any entry is.
    [[nodiscard]] double value(const Communicator& ranks) const;
    /// Likewise, of the infinity norm: each row's 1-norm.
    [[nodiscard]] std::vector<double> row_sums(const Communicator& ranks) const;

private:
    codelets::VectorNorm kind_;
    std::mutex mutex_;
    std::vector<double> row_norms_;
};

template <class T>
std::shared_ptr<const PendingNorm> norm(Graph& graph, Norm kind, const TiledMatrix<T>& a);

}  // namespace inlay
