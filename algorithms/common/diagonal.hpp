#pragma once
// A factor's diagonal on every rank's host: its `info`, its determinant, or QR's tau.

#include <span>

#include "algorithms/common/host_value.hpp"
#include "algorithms/common/movement.hpp"
#include "algorithms/common/triangles.hpp"

namespace inlay {

/// A graph that has no entries leaves them at 1, where `blank_diagonal` puts them.
template <class T>
using HostDiagonal = HostValue<std::vector<T>>;

template <class T>
HostDiagonal<T> blank_diagonal(Index order) {
    return HostDiagonal<T>(std::vector<T>(order, T(1)));
}

/// A's diagonal becomes the entries from `first` on, and those of `callers` unless that is empty.
template <class T>
void take_diagonal(Graph& graph, const TiledMatrix<T>& a, const HostDiagonal<T>& diagonal,
                   Index first = 0, std::span<T> callers = {}) {
    for (const Range& block : diagonal_blocks(a)) {
        const Tile<T> square = a.sub(block, block).only_tile();
        const auto column =
            graph.temporary<T>(square.rank, {block.size(), 1}, Layout::column_major);
        graph.submit(codelets::CopyDiagonal<T>{}, read(square), write(column));
        diagonal.take_in(graph, share(graph, column, a.grid().ranks()),
                         [place = first + block.begin, callers](auto& all, Block<const T> found) {
                             std::copy_n(found.data, found.rows, &all[place]);
                             if (!callers.empty())
                                 std::copy_n(found.data, found.rows, &callers[place]);
                         });
    }
}

/// It waits for the entries.
template <class T>
std::vector<T> diagonal_of(Graph& graph, const TiledMatrix<T>& a) {
    const auto diagonal = blank_diagonal<T>(std::min(a.rows(), a.cols()));
    take_diagonal(graph, a, diagonal);
    return diagonal.wait(graph);
}

/// As LAPACK's info: the first entry that fails the test, counted from 1, or 0.
template <class T, class Test>
Index first_failing(const std::vector<T>& diagonal, Test is_good) {
    const auto bad = std::ranges::find_if_not(diagonal, is_good);
    return bad == diagonal.end() ? 0 : bad - diagonal.begin() + 1;
}

template <class T>
Index first_zero(const std::vector<T>& diagonal) {
    return first_failing(diagonal, [](T entry) { return entry != T(0); });
}

}  // namespace inlay
