#pragma once
// Cuppen's method, with the eigenvectors kept as a product: the leaves' vectors, and then a factor
// for each level of merges. Only O(n) numbers are needed for a level, so every rank has them all,
// and can form any of the eigenvectors without the others. Gu and Eisenstat's method for a
// bidiagonal matrix is the same, with two such products.

#include "algorithms/eigen/bulge_chase.hpp"
#include "algorithms/eigen/deflation.hpp"

namespace inlay {

/// The third stage: a tridiagonal T = Z diag(values) Z^T, or an upper bidiagonal one
/// U diag(values) V^T.
class DivideAndConquer {
public:
    struct Settings {
        bool bidiagonal;
        Index largest_leaf;
        double roundoff;  ///< Of the type in which the results are wanted.
        bool keeps_vectors;
    };
    /// Waits for the values. T has two rows or more, and a norm near 1.
    DivideAndConquer(Graph& graph, CondensedForm matrix, Settings settings);

    /// Eigenvalues ascend, and singular values descend.
    [[nodiscard]] const std::vector<double>& values() const { return values_; }
    /// Z's columns become these vectors from number `first` on. Its tiles are slabs.
    template <class T>
    void form_vectors(codelets::Vectors which, Index first, const TiledMatrix<T>& z) const;

private:
    struct Level {
        Tile<double> table;
        std::vector<Range> merges;
        Index rotations;
        Index left_rotations;
    };
    std::vector<EigenpairEnds> solve_leaves(const CondensedForm& torn, bool keeps_vectors);
    Level complete(Deflation& deflation) const;

    Graph& graph_;
    bool bidiagonal_;
    std::vector<Range> leaves_;
    Tile<double> leaves_vectors_;
    std::vector<Level> levels_;  // from the bottom
    std::vector<double> values_;
    std::vector<int> rows_;  // where the top level has each of the values
};

}  // namespace inlay
