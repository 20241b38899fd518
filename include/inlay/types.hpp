#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "inlay/version.h"

namespace inlay {

/// Sizes, offsets and pivots. Rows and columns count from 0 unless a call says otherwise.
using Index = std::int64_t;

/// Whether a column's entries are next to each other in memory, or a row's.
enum class Layout { column_major, row_major };
/// Where a matrix stands in a product.
enum class Side { left, right };
/// Chooses among A, A^T and A^H.
enum class Op { none, transpose, adjoint };
/// One triangle of a square matrix, with the diagonal.
enum class Triangle { lower, upper };
/// Whether a triangular matrix's diagonal is read, or is taken as ones.
enum class Diagonal { non_unit, unit };
/// The largest magnitude of an entry, the largest sum of a column's or of a row's magnitudes, or
/// the root of the sum of their squares.
enum class Norm { max, one, infinity, frobenius };

/// TF32 rounds the inputs of FP32 products to 10 bits, on a GPU's tensor cores. `emulated` makes
/// FP64 products from exact products of bytes, where that is faster and about as accurate.
enum class Math { exact, tf32, emulated };

/// Of the products in a factorization whose entries are FP32.
enum class Precision { fp32, tf32, fp16 };

/// Where LU factors a panel, which is a block column, when that lies on several ranks. `spread`
/// leaves it where it is, at one small reduction for each column. `gathered` brings it to one rank
/// and back. Both choose pivots by the same rule.
enum class PanelMethod { automatic, spread, gathered };

/// The indices from `begin` up to, and without, `end`.
struct Range {
    Index begin = 0;  ///< The first.
    Index end = 0;    ///< One past the last.

    /// How many there are.
    [[nodiscard]] Index size() const { return end - begin; }
    /// Whether there are none.
    [[nodiscard]] bool empty() const { return end <= begin; }
    friend bool operator==(const Range&, const Range&) = default;
};

/// Whether an eigensolver also finds the eigenvectors.
enum class Job { values, vectors };

/// A generalized eigenproblem: A x = lambda B x, A B x = lambda x, or B A x = lambda x. These are
/// LAPACK's types 1, 2 and 3.
enum class Pencil { ax_bx, abx, bax };

/// The eigenvalues that are wanted. By default, all.
struct Spectrum {
    /// How they are chosen.
    enum class Kind { all, indices, interval };
    Kind kind = Kind::all;  ///< Which of the members below are used.
    Range places{};         ///< For `indices`.
    double above = 0;       ///< For `interval`.
    double up_to = 0;       ///< For `interval`. It must be larger than `above`.

    /// Those at these `places` in ascending order, counted from 0.
    static Spectrum indices(Range places) { return {Kind::indices, places}; }
    /// Those that are larger than `above`, and at most `up_to`.
    static Spectrum interval(double above, double up_to) {
        return {Kind::interval, {}, above, up_to};
    }

    /// Where they may be, among those of a matrix of this `order`.
    [[nodiscard]] Range places_among(Index order) const {
        return kind == Kind::indices ? places : Range{0, order};
    }
};

/// The result of an eigensolver.
struct EigenStatus {
    /// As LAPACK's. Up to the order, it counts the values that got no vector, as Z had no room.
    /// Beyond, it is the order plus that of B's first minor that is not positive.
    Index info = 0;
    Index found = 0;  ///< How many eigenvalues.
};

/// What kind of failure an Error is.
enum class Fault {
    invalid_argument,  ///< Nothing was written.
    out_of_memory,     ///< Nothing was written.
    device,            ///< A GPU is missing, or one of its libraries reported an error.
    task,              ///< A task failed, and the outputs are undefined.
    io,                ///< A file or directory could not be written.
};

/// What every call throws. A collective call throws the same error on all its ranks.
class Error : public std::runtime_error {
public:
    /// @private
    Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
    /// The kind of failure. `what()` names its cause.
    [[nodiscard]] Fault fault() const noexcept { return fault_; }

private:
    Fault fault_;
};

}  // namespace inlay
