#pragma once

#include <vector>

#include "algorithms/common/panel_parts.hpp"
#include "codelets/lu/spread_panel.hpp"
#include "codelets/lu/unpivoted_panel.hpp"

namespace inlay {

/// A factored panel, as the ranks that need it hold it. However it was factored, the rest of LU
/// sees only this. The lists go by row strip, and their tiles are on the ranks of its process row.
template <class T>
struct Panel {
    TiledMatrix<T> place;  ///< Its columns of the matrix, from the diagonal down.
    Tile<int> pivots;      ///< On every rank.
    std::vector<Tile<T>> factors{};
    std::vector<Tile<T>> triangles{};  ///< The top square, with L's unit triangle.
};

template <class T>
struct FactoredParts {
    std::vector<Tile<T>> tiles;
    Tile<int> pivots;
};

template <class T>
Tile<int> table_for_pivots(Graph& graph, const Tile<T>& panel) {
    return graph.temporary<int>(panel.rank, {panel.cols(), codelets::Pivots<int>::columns},
                                Layout::column_major,
                                panel.is_local() ? panel.buffer->preferred_gpu() : no_gpu);
}

/// The whole panel goes to one rank and back, which takes no message for each column.
template <class T>
FactoredParts<T> factor_gathered(Graph& graph, const TiledMatrix<T>& place, const PanelParts& parts,
                                 Math math) {
    const Tile<T> corner = place.tile(place.row_strips().front(), place.col_strips().front());
    const int gpu = corner.is_local() ? corner.buffer->preferred_gpu() : no_gpu;
    const auto whole = graph.temporary<T>(corner.rank, place.shape(), Layout::column_major, gpu);
    FactoredParts<T> factored{{}, table_for_pivots(graph, whole)};
    collect_into(graph, place, place.all_rows(), place.all_cols(), whole);
    graph.submit(codelets::FactorPanel<T>{math}, readwrite(whole), write(factored.pivots));
    for (const PanelParts::Part& part : parts.all()) {
        const Route route{match(place.all_rows(), part.rows), {{0, 0, place.cols()}}};
        const Tile<T> rows = parts.all().size() == 1 ? whole : pack(graph, whole, route);
        factored.tiles.push_back(send_to(graph, rows, part.rank));
    }
    return factored;
}

/// For a panel that is one tile, stored by columns.
template <class T>
FactoredParts<T> factor_in_place(Graph& graph, const TiledMatrix<T>& place,
                                 const PanelParts& /*parts*/, Math math) {
    const Tile<T> tile = place.only_tile();
    const Tile<int> pivots = table_for_pivots(graph, tile);
    graph.submit(codelets::FactorPanel<T>{math}, readwrite(tile), write(pivots));
    return {{tile}, pivots};
}

/// Each rank that holds the panel factors its own part, with the codelet that it gets for that.
template <class T, class CodeletFor>
FactoredParts<T> factor_parts(Graph& graph, const TiledMatrix<T>& place, const PanelParts& parts,
                              CodeletFor codelet_for) {
    FactoredParts<T> factored{copy_into_parts(graph, place, parts), {}};
    for (std::size_t i = 0; i < factored.tiles.size(); ++i) {
        const Tile<int> pivots = table_for_pivots(graph, factored.tiles[i]);
        graph.submit(codelet_for(parts.all()[i]), readwrite(factored.tiles[i]), write(pivots));
        if (i == 0) factored.pivots = pivots;
    }
    return factored;
}

template <class T>
FactoredParts<T> factor_spread(Graph& graph, const TiledMatrix<T>& place, const PanelParts& parts,
                               Math math) {
    using Factor = codelets::FactorSpreadPanel<T>;
    const auto team = graph.team(parts.ranks(), Factor::traffic(place.cols()));
    return factor_parts(graph, place, parts, [&](const PanelParts::Part& part) {
        return Factor{{math}, part.rows, team, graph.ranks_on_gpu()};
    });
}

/// With no pivots to find, a part needs only its copy of the top square.
inline FactoredParts<float> factor_unpivoted(Graph& graph, const TiledMatrix<float>& place,
                                             const PanelParts& parts, Math math) {
    return factor_parts(graph, place, parts, [&](const PanelParts::Part& /*part*/) {
        return codelets::FactorUnpivotedPanel<float>{math};
    });
}

/// Sends each part along its process row, to the `process_columns`.
template <class T>
Panel<T> shared_panel(Graph& graph, const TiledMatrix<T>& place, const PanelParts& parts,
                      FactoredParts<T> factored, const std::vector<int>& process_columns) {
    Panel<T> panel{place, factored.pivots};
    std::vector<Tile<T>>& tiles = factored.tiles;
    for (std::size_t i = 0; i < tiles.size(); ++i) {
        std::vector<int> process_row = process_columns;
        for (int& rank : process_row) rank = place.owner(parts.all()[i].process, rank);
        tiles[i] = share(graph, tiles[i], process_row);
    }
    for (const auto& [part, rows] : parts.places()) {
        panel.factors.push_back(tiles[part].sub(rows, place.all_cols()));
        panel.triangles.push_back(tiles[part].top(place.cols()));
    }
    return panel;
}

/// LU of a panel. The factors go to the `process_columns`, of which the
/// panel's own is the first. They are made in a copy, so that later swaps in the matrix need not
/// wait for their readers, unless it is to be `in_place`.
template <class T>
Panel<T> factor_panel(Graph& graph, const TiledMatrix<T>& place, Math math, bool pivoting,
                      Index tallest_gathered, const std::vector<int>& process_columns,
                      bool in_place) {
    const PanelParts parts(place);
    const bool spread = parts.all().size() > 1 && place.rows() > tallest_gathered;
    auto factor = spread ? factor_spread<T> : factor_gathered<T>;
    if (in_place) factor = factor_in_place<T>;
    if constexpr (std::is_same_v<T, float>) {
        if (!pivoting) factor = factor_unpivoted;
    }
    FactoredParts<T> factored = factor(graph, place, parts, math);
    factored.pivots = share(graph, factored.pivots, place.grid().ranks());
    return shared_panel(graph, place, parts, std::move(factored), process_columns);
}

/// An earlier panel again, from each rank's copy of its pivots and its factors in the matrix.
template <class T>
Panel<T> stored_panel(Graph& graph, const TiledMatrix<T>& place, Tile<int> pivots,
                      const std::vector<int>& process_columns) {
    const PanelParts parts(place);
    std::vector<Tile<T>> tiles = parts.places().size() == 1 ? std::vector{place.only_tile()}
                                                            : copy_into_parts(graph, place, parts);
    return shared_panel<T>(graph, place, parts, {std::move(tiles), std::move(pivots)},
                           process_columns);
}

/// Writes the top `rows` rows of the factors into the matrix.
template <class T>
void store(Graph& graph, const Panel<T>& panel, Index rows) {
    const std::vector<Strip> strips = panel.place.row_strips();
    const Strip col = panel.place.col_strips().front();
    for (std::size_t i = 0; i < strips.size(); ++i) {
        const Tile<T> kept =
            panel.place.tile(strips[i], col).top(strips[i].indices.count_below(rows));
        if (kept.buffer == panel.factors[i].buffer) continue;
        graph.submit(codelets::Copy<T>::all_of(kept.shape()),
                     read(panel.factors[i].top(kept.rows())), write(kept));
    }
}

}  // namespace inlay
