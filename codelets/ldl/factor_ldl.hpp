#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

/// Factors `width` columns of a symmetric or Hermitian matrix by Bunch and Kaufman's method, as
/// LAPACK's lasyf does: the first of a lower triangle, or the last of an upper one. The rest gets
/// their swaps, but is left for `UpdateLdl` to subtract L W^T from.
///
/// A block of order 2 may take one more column, which the next panel then skips. That column's rows
/// of L and W are zeros, so that no task's shape depends on the entries.
template <class T>
struct FactorLdl {
    static constexpr const char* name = "factor_ldl";
    static constexpr bool divisible = true;
    static constexpr int widest = 256;

    Triangle triangle;
    bool hermitian;
    int width;
    int first_row = 0;       ///< Of this square, in the matrix whose rows the pivots count.
    bool continues = false;  ///< Another panel came before it, and wrote to the table.

    /// The column-major work tile has a row for each of A's. It starts with L, and W follows.
    [[nodiscard]] constexpr Index depth() const { return width + 1; }
    [[nodiscard]] constexpr Index work_columns() const { return 3 * depth() + 3; }

    [[nodiscard]] Cost cost(Shape a, Shape /*work*/, Shape /*table*/) const {
        constexpr double columns_tried = 1.3;  // for each that is taken, in a random matrix
        const double entries = Shape{a.rows, width}.entries();
        return cost_of<T>(columns_tried * entries * width, 20 * entries, 0.1, 3.0 * width);
    }
    void cpu(Block<T> a, Block<T> work, Block<int> table) const;
    void cuda(gpu::Stream& stream, Block<T> a, Block<T> work, Block<int> table) const;
};

/// The columns of the panels' table, which has a row for each of A's.
struct LdlTable {
    static constexpr Index pivot = 0;    ///< As LAPACK's.
    static constexpr Index is_zero = 1;  ///< Or NaN: what LAPACK's info reports.
    static constexpr Index place = 2;    ///< Only the panel uses it.
    static constexpr Index columns = 3;
};

template <class T>
void calibrate_factor_ldl(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        const int width = int(std::min<Index>(on.width / 4, FactorLdl<T>::widest));
        time(FactorLdl<T>{Triangle::lower, false, width}, readwrite(on.square),
             readwrite(on.tile.transposed()), readwrite(on.pivots));
    }
}

}  // namespace inlay::codelets
