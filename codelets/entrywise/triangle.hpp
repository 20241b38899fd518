#pragma once

#include "codelets/base/codelet.hpp"

namespace inlay::codelets {

enum class OnDiagonal { as_elsewhere, real_parts, ones, unchanged };

/// One triangle of B = alpha A + beta B, for squares of any two layouts. A factor of 0 leaves its
/// matrix unread, and one of 1 changes no bit.
template <class T>
struct AddTriangle {
    static constexpr const char* name = "add_triangle";
    Triangle triangle;
    OnDiagonal diagonal = OnDiagonal::as_elsewhere;
    Real<T> alpha = 1;
    T beta = 0;
    bool conjugate = false;  ///< A's entries.

    [[nodiscard]] Cost cost(Shape /*a*/, Shape b) const { return cost_of<T>(0, b.entries()); }
    void cpu(Block<const T> a, Block<T> b) const;
    void cuda(gpu::Stream& stream, Block<const T> a, Block<T> b) const;
};

/// A matrix's diagonal as a column, and in the next columns so many diagonals below it. The rest
/// of the result is zeros.
template <class T>
struct CopyDiagonal {
    static constexpr const char* name = "copy_diagonal";
    Index below = 0;

    [[nodiscard]] Cost cost(Shape /*square*/, Shape column) const {
        return cost_of<T>(0, 2 * column.entries());
    }
    void cpu(Block<const T> square, Block<T> column) const;
    void cuda(gpu::Stream& stream, Block<const T> square, Block<T> column) const;
};

template <class T>
void calibrate_triangle(const Workbench<T>& on, const auto& time) {
    if constexpr (Scalar<T>) {
        time(AddTriangle<T>{Triangle::lower}, read(on.triangle), readwrite(on.square));
        time(CopyDiagonal<T>{}, read(on.triangle), readwrite(on.square.sub({0, on.width}, {0, 1})));
    }
}

}  // namespace inlay::codelets
