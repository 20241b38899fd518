#pragma once
// Cuppen's method, with the eigenvectors kept as a product: the leaves' vectors, and then a factor
// for each level of merges. Only O(n) numbers are needed for a level, so every rank has them all,
// and can form any of the eigenvectors without the others.

#include "algorithms/eigen/deflation.hpp"
#include "algorithms/eigen/tridiagonal.hpp"

namespace inlay {

/// The third stage: T = Z diag(values) Z^T.
class DivideAndConquer {
public:
    struct Settings {
        Index largest_leaf;
        double roundoff;  ///< Of the type in which the results are wanted.
        bool keeps_vectors;
    };
    /// Waits for the eigenvalues. T has two rows or more, and a norm near 1.
    DivideAndConquer(Graph& graph, Tridiagonal matrix, Settings settings);

    /// Ascending.
    [[nodiscard]] const std::vector<double>& values() const { return values_; }
    /// Z's columns become the eigenvectors from number `first` on. Its tiles are whole columns.
    template <class T>
    void form_vectors(Index first, const TiledMatrix<T>& z) const;

private:
    struct Level {
        Tile<double> table;
        std::vector<Range> merges;
        Index rotations;
    };
    std::vector<EigenpairEnds> solve_leaves(const Tridiagonal& torn, bool keeps_vectors);
    Level complete(Deflation& deflation) const;

    Graph& graph_;
    std::vector<Range> leaves_;
    Tile<double> leaves_vectors_;
    std::vector<Level> levels_;  // from the bottom
    std::vector<double> values_;
    std::vector<int> rows_;  // where the top level has each of the values
};

}  // namespace inlay
