#pragma once
// The host's part in one level of divide and conquer. All ranks have the same bits, and so decide
// alike.

#include "algorithms/common/host_columns.hpp"

namespace inlay {

/// An eigenvalue of one of a level's blocks, with the ends of its eigenvector.
struct EigenpairEnds {
    double value = 0;
    double first = 0;
    double last = 0;
};

/// Sets up a level's `codelets::MergeTable`.
class Deflation {
public:
    /// The pairs are those of the level below, and become this level's. `roundoff` is that of the
    /// type in which the eigenvectors are wanted.
    Deflation(std::vector<EigenpairEnds>& pairs, double roundoff);

    /// Joins two neighbouring blocks, between which the subdiagonal has this entry.
    void merge(Range upper, Range lower, double coupling);
    /// Takes the roots, and their vectors' ends, from the completed table.
    void finish(Block<const double> completed);

    ColumnsOf<double> table;
    std::vector<Range> merges;  ///< The rows of each that did not deflate.
    Index rotations = 0;

private:
    struct Pole : EigenpairEnds {
        double z;
        Index source;
    };
    bool rotates_away(Pole& earlier, Pole& later, double tolerance);

    std::vector<EigenpairEnds>& pairs_;
    double roundoff_;
    std::vector<double> scales_;  // of each merge's poles and weights
};

}  // namespace inlay
