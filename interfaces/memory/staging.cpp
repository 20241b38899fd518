#include "interfaces/memory/staging.hpp"

#include <algorithm>

#include "codelets/entrywise/copy.hpp"

namespace inlay::detail {
namespace {

/// Calls `move(part of the caller's, part of the tile, a temporary between them)`, column-major.
template <class T, class Move>
void by_pieces(Graph& graph, Block<T> callers, const Tile<T>& tile, Move move) {
    if (callers.row_major) return by_pieces(graph, callers.transposed(), tile.transposed(), move);
    constexpr Index piece_entries = (8 << 20) / sizeof(T);
    const Index height = std::min(callers.rows, piece_entries);
    const Index width = piece_entries / height;
    graph.require_gpu(tile.buffer->preferred_gpu());
    for (Index col = 0; col < callers.cols; col += width) {
        for (Index row = 0; row < callers.rows; row += height) {
            const Range rows{row, std::min(callers.rows, row + height)};
            const Range cols{col, std::min(callers.cols, col + width)};
            move(callers.sub(row, col, rows.size(), cols.size()), tile.sub(rows, cols),
                 graph.temporary<T>(tile.rank, {rows.size(), cols.size()}, Layout::column_major));
        }
    }
}

template <class T>
void copy_columns(Block<const T> from, Block<T> to) {
    for (Index col = 0; col < to.cols; ++col) std::copy_n(&from(0, col), to.rows, &to(0, col));
}

}  // namespace

template <class T>
void Staging<T>::load(Graph& graph, Block<T> callers, const Tile<T>& tile) {
    by_pieces(graph, callers, tile,
              [&](Block<T> source, const Tile<T>& part, const Tile<T>& pinned) {
                  on_a_core(graph, write(pinned),
                            [source](Block<T> target) { copy_columns<T>(source, target); });
                  graph.submit(codelets::Copy<T>::all_of(part.shape()), read(pinned), write(part));
              });
}

template <class T>
void Staging<T>::store(Graph& graph, const Tile<T>& tile, Block<T> callers) {
    by_pieces(graph, callers, tile,
              [&](Block<T> target, const Tile<T>& part, const Tile<T>& pinned) {
                  graph.submit(codelets::Copy<T>::all_of(part.shape()), read(part), write(pinned));
                  on_a_core(graph, read(pinned),
                            [target](Block<const T> source) { copy_columns(source, target); });
              });
}

INLAY_INSTANTIATE_WITH_NARROW(Staging);

}  // namespace inlay::detail
