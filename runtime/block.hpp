#pragma once

#include "runtime/scalar.hpp"

namespace inlay {

struct Shape {
    Index rows = 0;
    Index cols = 0;

    [[nodiscard]] double entries() const { return double(rows) * double(cols); }
    friend bool operator==(const Shape&, const Shape&) = default;
};

/// What a codelet's body works on: a rectangle of entries in the memory of its worker.
template <class T>
struct Block {
    T* data = nullptr;
    Index rows = 0;
    Index cols = 0;
    Index ld = 1;
    bool row_major = false;

    [[nodiscard]] INLAY_HOST_DEVICE Index row_stride() const { return row_major ? ld : 1; }
    [[nodiscard]] INLAY_HOST_DEVICE Index col_stride() const { return row_major ? 1 : ld; }

    INLAY_HOST_DEVICE T& operator()(Index row, Index col) const {
        return data[row * row_stride() + col * col_stride()];
    }

    [[nodiscard]] INLAY_HOST_DEVICE Block sub(Index row, Index col, Index height,
                                              Index width) const {
        return {data + row * row_stride() + col * col_stride(), height, width, ld, row_major};
    }
    [[nodiscard]] INLAY_HOST_DEVICE Block row_range(Index first, Index count) const {
        return sub(first, 0, count, cols);
    }
    [[nodiscard]] INLAY_HOST_DEVICE Block transposed() const {
        return {data, cols, rows, ld, !row_major};
    }

    /// Calls `visit(row, col)` for each entry, in the order of memory.
    template <class Visit>
    void for_each(Visit visit) const {
        for (Index line = 0; line < (row_major ? rows : cols); ++line) {
            for (Index i = 0; i < (row_major ? cols : rows); ++i)
                row_major ? visit(line, i) : visit(i, line);
        }
    }
    /// Converts as T* does to const T*.
    template <class Const, class = std::enable_if_t<std::is_same_v<Const, const T>>>
    INLAY_HOST_DEVICE operator Block<Const>() const {  // NOLINT(google-explicit-constructor)
        return {data, rows, cols, ld, row_major};
    }
};

/// A read-only parameter that takes no part in deducing T, so a Block<T> converts to it.
template <class T>
using ConstBlock = std::type_identity_t<Block<const T>>;

}  // namespace inlay
