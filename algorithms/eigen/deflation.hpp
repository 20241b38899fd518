#pragma once
// The host's part in one level of divide and conquer. All ranks have the same bits, and so decide
// alike.

#include "algorithms/common/host_columns.hpp"
#include "codelets/eigen/merge_table.hpp"

namespace inlay {

/// An eigenvalue of one of a level's blocks, with the ends of its eigenvector. In the SVD it is a
/// singular value, with those of its right vector.
struct EigenpairEnds {
    double value = 0;
    double first = 0;
    double last = 0;
};

/// Sets up a level's `codelets::MergeTable`.
class Deflation {
public:
    /// The pairs are those of the level below, and become this level's. `roundoff` is that of the
    /// type in which the eigenvectors are wanted. With a negative one, nothing deflates.
    Deflation(std::vector<EigenpairEnds>& pairs, double roundoff);

    /// Joins two neighbouring blocks, between which the subdiagonal has this entry.
    void merge_tridiagonal(Range upper, Range lower, double coupling);
    /// The same in an upper bidiagonal matrix, where the upper block's last row has these entries.
    /// Each block but the matrix's last lacks its last row, and so ends with a singular value of 0.
    void merge_bidiagonal(Range upper, Range lower, double on_diagonal, double beside);

    /// The table, as far as the host fills it, once all the merges have been made.
    const ColumnsOf<double>& table();
    /// The rows of each merge that did not deflate.
    [[nodiscard]] const std::vector<Range>& merges() const { return merges_; }
    /// How many of the table's rotations these vectors take.
    [[nodiscard]] Index rotations(codelets::Vectors vectors) const {
        return rotations_ + (vectors == codelets::Vectors::left ? 0 : std::ssize(right_rotations_));
    }

    /// Takes the roots, and their vectors' ends, from the completed table.
    void finish(const codelets::MergeTable& completed);

private:
    struct Pole : EigenpairEnds {
        double z;
        Index source;
    };
    struct Merge {
        double rho;      ///< The size of the coupling. No z is above 1.
        double largest;  ///< Of rho and the poles.
        std::vector<Pole> kept{};
        std::vector<Pole> deflated{};
    };
    struct Rotation {
        Index loser;  ///< The pair that is left with no weight.
        Index gainer;
        double cosine;
        double sine;
    };

    [[nodiscard]] double tolerance(const Merge& merge) const;
    void deflate(Merge& merge, std::vector<Pole> poles);
    bool rotates_away(Pole& earlier, Pole& later, double tolerance);
    static Rotation rotate(Pole& loser, Pole& gainer);
    void enter(const Rotation& rotation, Index row);
    void enter(Merge merge, Index first_row, bool squares);

    std::vector<EigenpairEnds>& pairs_;
    double roundoff_;
    ColumnsOf<double> table_;
    std::vector<Range> merges_;
    std::vector<double> scales_;  // of each merge's poles
    Index rotations_ = 0;
    // They commute with the others, and follow them in the table.
    std::vector<Rotation> right_rotations_;
};

}  // namespace inlay
