#include "interfaces/memory/staging.hpp"

#include <algorithm>

#include "algorithms/common/movement.hpp"
#include "interfaces/memory/streaming.hpp"

namespace inlay::detail {
namespace {

/// Calls `move(the caller's, a piece of it, that of the tile, a temporary)`, all column-major.
template <class T, class Move>
void by_pieces(Graph& graph, Block<T> callers, const Tile<T>& tile, Move move) {
    if (callers.row_major) return by_pieces(graph, callers.transposed(), tile.transposed(), move);
    constexpr Index piece_entries = staged_piece_bytes / sizeof(T);
    const auto there = graph.with_placement(Placement::on_gpu(tile.buffer->preferred_gpu()));
    for (const Window& piece : pieces_of(tile.shape(), Layout::column_major, piece_entries)) {
        const Tile<T> part = tile.sub(piece.rows, piece.cols);
        move(callers, piece, part,
             graph.temporary<T>(tile.rank, part.shape(), Layout::column_major));
    }
}

}  // namespace

template <class T>
void Staging<T>::load(Graph& graph, Block<T> callers, const Tile<T>& tile) {
    by_pieces(graph, callers, tile,
              [&](Block<T> source, Window piece, const Tile<T>& part, const Tile<T>& pinned) {
                  on_a_core(graph, write(pinned), [source, piece](Block<T> target) {
                      for (Index col = 0; col < target.cols; ++col)
                          stream_bytes(&source(piece.rows.begin, piece.cols.begin + col),
                                       target.rows * sizeof(T), &target(0, col));
                      end_streaming();
                  });
                  graph.submit(codelets::Copy<T>::all_of(part.shape()), read(pinned), write(part));
              });
}

template <class T>
void Staging<T>::store(Graph& graph, const Tile<T>& tile, Block<T> callers,
                       const std::function<Range(Index)>& part_of) {
    by_pieces(graph, callers, tile,
              [&](Block<T> target, Window piece, const Tile<T>& part, const Tile<T>& pinned) {
                  graph.submit(codelets::Copy<T>::all_of(part.shape()), read(part), write(pinned));
                  on_a_core(graph, read(pinned), [target, piece, part_of](Block<const T> source) {
                      for (Index col = piece.cols.begin; col < piece.cols.end; ++col) {
                          const Range written = part_of(col);
                          const Index first = std::max(written.begin, piece.rows.begin);
                          const Index count = std::min(written.end, piece.rows.end) - first;
                          if (count > 0)
                              stream_bytes(
                                  &source(first - piece.rows.begin, col - piece.cols.begin),
                                  count * sizeof(T), &target(first, col));
                      }
                      end_streaming();
                  });
              });
}

INLAY_INSTANTIATE_WITH_NARROW(Staging);

}  // namespace inlay::detail
