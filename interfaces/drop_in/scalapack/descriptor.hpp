#pragma once
// ScaLAPACK's description of a distributed matrix.

#include <optional>

#include "interfaces/drop_in/common/arguments.hpp"

namespace inlay::drop_in::scalapack {

/// A BLACS context, as this process sees it.
struct Grid {
    int context = -1;
    int rows = -1;
    int cols = -1;
    int my_row = -1;
    int my_col = -1;

    [[nodiscard]] int size() const { return rows * cols; }
};

/// One dimension of a sub-matrix: `count` indices from `begin`, of a matrix's `extent`.
struct Dimension {
    Index extent;
    Index first_block;
    Index block;
    int source;
    int processes;
    int me;
    Index begin;
    Index count;

    [[nodiscard]] bool valid() const;
    [[nodiscard]] int owner(Index index) const;
    /// How many of the matrix's indices below this one are this process's.
    [[nodiscard]] Index mine_before(Index index) const;
    /// How many of the sub-matrix's.
    [[nodiscard]] Index mine() const { return mine_before(begin + count) - mine_before(begin); }
    /// How many indices there are from `begin` to the end of its block.
    [[nodiscard]] Index rest_of_block() const;
    [[nodiscard]] bool starts_at_corner() const { return rest_of_block() == block; }
};

/// It has -1 rows if this process is not in it, and then no sub-matrix is valid.
Grid grid_of(Stored matrix);

/// Whether two sub-matrices start at the same place, in descriptors that differ at most in their
/// leading dimensions.
bool lie_alike(Stored a, Stored b);

struct SubMatrix {
    Dimension rows;
    Dimension cols;
    Array array;
    bool has_plain_descriptor;
    bool ld_is_valid;  ///< The one check here on which ranks may differ.
};

/// Nothing if it is invalid, replicated, or starts inside a block that it also leaves for another
/// process.
std::optional<SubMatrix> describe(const Grid& grid, Type type, const Operand& operand);

}  // namespace inlay::drop_in::scalapack
