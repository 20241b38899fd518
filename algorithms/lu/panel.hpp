#pragma once

#include <vector>

#include "algorithms/common/movement.hpp"
#include "codelets/lu/factor_panel.hpp"

namespace inlay {

/// A factored panel, as the ranks that need it hold it. However it was factored, the rest of LU
/// sees only this.
template <class T>
struct Panel {
    TiledMatrix<T> place;          ///< Its columns of the matrix, from the diagonal down.
    Tile<int> pivots;              ///< On every rank.
    std::vector<Tile<T>> factors;  ///< For each row strip, on the ranks of that process row.
};

/// Gathers the panel on one rank and factors it there, which keeps true partial pivoting with no
/// message for each column. The factors go to the `process_columns`, of which the panel's own is
/// the first. The matrix itself is not changed.
template <class T>
Panel<T> factor_panel(Graph& graph, const TiledMatrix<T>& place, Math math,
                      const std::vector<int>& process_columns) {
    const std::vector<Strip> rows = place.row_strips();
    const Strip col = place.col_strips().front();
    const Tile<T> corner = place.tile(rows.front(), col);
    const int gpu = corner.is_local() ? corner.buffer->preferred_gpu() : no_gpu;
    const auto gathered = graph.temporary<T>(corner.rank, place.shape(), Layout::column_major, gpu);
    const auto pivots = graph.temporary<int>(
        corner.rank, {place.cols(), codelets::Pivots<int>::columns}, Layout::column_major, gpu);
    collect_into(graph, place, place.all_rows(), place.all_cols(), gathered);
    graph.submit(codelets::FactorPanel<T>{math}, readwrite(gathered), write(pivots));

    Panel<T> panel{place, share(graph, pivots, place.grid().ranks()), {}};
    for (const Strip& row : rows) {
        std::vector<int> process_row;
        process_row.reserve(process_columns.size());
        for (const int process : process_columns)
            process_row.push_back(place.grid().rank_at(row.process, process));
        const Route route{match(place.all_rows(), row.indices), {{0, 0, place.cols()}}};
        const Tile<T> part = rows.size() == 1 ? gathered : pack(graph, gathered, route);
        panel.factors.push_back(
            share(graph, send_to(graph, part, place.owner(row, col)), process_row));
    }
    return panel;
}

/// An earlier panel again, from its pivots and the one tile of the matrix that holds its factors.
template <class T>
Panel<T> stored_panel(const TiledMatrix<T>& place, Tile<int> pivots) {
    return {place,
            std::move(pivots),
            {place.tile(place.row_strips().front(), place.col_strips().front())}};
}

/// Writes the top `rows` rows of the factors into the matrix.
template <class T>
void store(Graph& graph, const Panel<T>& panel, Index rows) {
    const std::vector<Strip> strips = panel.place.row_strips();
    const Strip col = panel.place.col_strips().front();
    for (std::size_t i = 0; i < strips.size(); ++i) {
        const Tile<T> kept =
            panel.place.tile(strips[i], col).top(strips[i].indices.count_below(rows));
        graph.submit(codelets::Copy<T>::all_of(kept.shape()),
                     read(panel.factors[i].top(kept.rows())), write(kept));
    }
}

}  // namespace inlay
