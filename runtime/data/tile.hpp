#pragma once

#include <memory>

#include "runtime/base/block.hpp"
#include "runtime/base/index_set.hpp"
#include "runtime/starpu/buffer.hpp"

namespace inlay {

/// A task's operand: a window on one buffer of one rank. Every rank can name a tile and knows its
/// shape, so that algorithms need no branches by rank; only its owner holds the buffer.
template <class T>
struct Tile {
    static constexpr int nobody = -1;

    std::shared_ptr<Buffer> buffer;
    int rank = nobody;
    Window window;
    bool whole = false;  ///< It is all of a temporary, so it can be sent without packing.

    [[nodiscard]] Index rows() const { return window.rows.size(); }
    [[nodiscard]] Index cols() const { return window.cols.size(); }
    [[nodiscard]] Shape shape() const { return {rows(), cols()}; }
    [[nodiscard]] bool empty() const { return rows() == 0 || cols() == 0; }
    /// Whether this rank holds it. An empty temporary is nowhere.
    [[nodiscard]] bool is_local() const { return buffer != nullptr; }
    [[nodiscard]] Layout layout() const {
        return window.transposed ? Layout::row_major : Layout::column_major;
    }

    [[nodiscard]] Tile sub(Range sub_rows, Range sub_cols) const {
        return {buffer, rank, window.sub(sub_rows, sub_cols),
                whole && sub_rows.size() == rows() && sub_cols.size() == cols()};
    }
    [[nodiscard]] Tile top(Index count) const { return sub({0, count}, {0, cols()}); }
    [[nodiscard]] Tile below(Index row) const { return sub({row, rows()}, {0, cols()}); }
    [[nodiscard]] Tile last(Index count) const { return below(rows() - count); }
    [[nodiscard]] Tile transposed() const { return {buffer, rank, window.flipped(), whole}; }
};

template <class T, Mode M>
struct Access {
    using Entry = std::conditional_t<M == Mode::read, const T, T>;
    static constexpr Mode mode = M;
    Tile<T> tile;
};

template <class T>
Access<T, Mode::read> read(Tile<T> tile) {
    return {std::move(tile)};
}

/// The task sets every entry of the tile and reads none.
template <class T>
Access<T, Mode::write> write(Tile<T> tile) {
    return {std::move(tile)};
}

template <class T>
Access<T, Mode::readwrite> readwrite(Tile<T> tile) {
    return {std::move(tile)};
}

}  // namespace inlay
