#pragma once
// One level of divide and conquer. Each of its merges finds the eigenvectors U of a diagonal matrix
// plus one of rank one. U is never stored: any entry follows from a few numbers for each row.
//
// In the SVD, a merge is of M = [z^T; 0 diag(poles)], whose first pole is 0. Its right vectors are
// the eigenvectors of M^T M = diag(poles)^2 + z z^T, so the same table serves, with squared poles.

#include <cmath>

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// For a divisor far from both ends of the range. A GPU's own division has a branch, which keeps
/// the terms of a sum from overlapping.
INLAY_HOST_DEVICE inline double plain_quotient(double dividend, double divisor) {
#ifdef __CUDA_ARCH__
    double inverse = 0;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(divisor));
    const double error = fma(-divisor, inverse, 1.0);
    inverse = fma(inverse, fma(error, error, error), inverse);
    const double quotient = dividend * inverse;
    return fma(fma(-divisor, quotient, dividend), inverse, quotient);
#else
    return dividend / divisor;
#endif
}

/// Those of a tridiagonal matrix, or a bidiagonal one's singular vectors.
enum class Vectors { eigen, left, right };

/// A column-major tile with a row for each eigenpair. A merge's rows start with those that did not
/// deflate, by ascending poles. Its eigenvalues are the roots of 1 + sum |weight| / (pole - x).
struct MergeTable {
    enum Column {
        // From the deflation.
        pole,
        weight,     ///< With the sign of the rank-one vector's entry.
        old_first,  ///< The first entry of the pole's eigenvector, over the merge's rows,
        old_last,   ///< and its last.
        begin,      ///< The rows of this row's merge that did not deflate.
        end,
        source,  ///< The eigenpair of the level below that the row came from.
        // The level's rotations of those eigenpairs, in the order in which they were made.
        rotated,
        rotated_with,
        cosine,
        sine,
        // A root is an offset from its nearest pole, so that its distance from each is accurate.
        origin,
        offset,
        /// Gu and Eisenstat's rank-one vector, for which the computed roots are exact.
        restored,
        inverse_norm,
        inverse_left_norm,
        new_first,
        new_last,
        columns
    };

    Block<const double> table;
    Vectors vectors;

    INLAY_HOST_DEVICE const double* operator[](Column column) const {
        return table.data + column * table.ld;
    }
    [[nodiscard]] INLAY_HOST_DEVICE int index(Column column, Index row) const {
        return int((*this)[column][row]);
    }
    [[nodiscard]] INLAY_HOST_DEVICE bool has_deflated(Index row) const {
        return row >= index(end, row);
    }
    /// Of two poles. Squaring each first would lose the digits of a small one.
    [[nodiscard]] INLAY_HOST_DEVICE double difference(double one, double other) const {
        return vectors == Vectors::eigen ? one - other : (one - other) * (one + other);
    }
    /// A pole less a root.
    [[nodiscard]] INLAY_HOST_DEVICE double gap(Index row, Index root) const {
        return difference((*this)[pole][row], (*this)[origin][root]) - (*this)[offset][root];
    }
    /// The eigenvalue, or the singular value.
    [[nodiscard]] INLAY_HOST_DEVICE double value(Index root) const {
        const double from = (*this)[origin][root];
        return vectors == Vectors::eigen ? from + (*this)[offset][root]
                                         : std::sqrt(from * from + (*this)[offset][root]);
    }
    /// Of U, where neither has deflated. A left vector is M times the right one.
    [[nodiscard]] INLAY_HOST_DEVICE double entry(Index row, Index root) const {
        const double unscaled = plain_quotient((*this)[restored][row], gap(row, root));
        if (vectors != Vectors::left) return unscaled * (*this)[inverse_norm][root];
        const double factor = (*this)[pole][row];
        return (factor * unscaled - double(factor == 0)) * (*this)[inverse_left_norm][root];
    }
    /// Of U for a level with one merge, wherever they are.
    [[nodiscard]] INLAY_HOST_DEVICE double any_entry(Index row, Index root) const {
        return has_deflated(row) || has_deflated(root) ? double(row == root) : entry(row, root);
    }

    /// Takes the coefficients in one of X's columns back through the first `count` rotations.
    template <class R>
    INLAY_HOST_DEVICE void unrotate(Index count, R* x) const {
        for (Index i = count - 1; i >= 0; --i) {
            R& one = x[index(rotated, i)];
            R& other = x[index(rotated_with, i)];
            const double before = one;
            one = R((*this)[cosine][i] * before - (*this)[sine][i] * other);
            other = R((*this)[sine][i] * before + (*this)[cosine][i] * other);
        }
    }
};

}  // namespace inlay::codelets
