#pragma once

#include <vector>

#include "algorithms/common/movement.hpp"

namespace inlay {

/// A panel as its process rows hold it while it is factored and applied. Each has one part: the
/// panel's top square, and under it the process row's own other rows.
class PanelParts {
public:
    struct Part {
        int process = 0;
        int rank = 0;  ///< In the panel's own process column.
        IndexSet rows;
    };
    /// Where a row strip's rows are.
    struct Place {
        std::size_t part;
        Range rows;
    };

    template <class T>
    explicit PanelParts(const TiledMatrix<T>& panel) {
        const int column = panel.col_strips().front().process;
        for (const Strip& strip : panel.row_strips()) {
            auto part = std::ranges::find(parts_, strip.process, &Part::process);
            if (part == parts_.end()) {
                const Range top{0, parts_.empty() ? 0 : panel.cols()};
                part =
                    parts_.insert(part, {strip.process, panel.owner(strip.process, column), top});
            }
            const Index first = part->rows.size();
            for (const Range& range : strip.indices.ranges()) part->rows.append(range);
            places_.push_back({std::size_t(part - parts_.begin()), {first, part->rows.size()}});
        }
    }

    /// The first is that of the top square's owner.
    [[nodiscard]] const std::vector<Part>& all() const { return parts_; }
    [[nodiscard]] std::vector<int> ranks() const {
        std::vector<int> ranks(parts_.size());
        std::ranges::transform(parts_, ranks.begin(), &Part::rank);
        return ranks;
    }
    /// By the panel's row strips.
    [[nodiscard]] const std::vector<Place>& places() const { return places_; }

private:
    std::vector<Part> parts_;
    std::vector<Place> places_;
};

/// Copies each part into a column-major tile on its rank. Only the top square travels.
template <class T>
std::vector<Tile<T>> copy_into_parts(Graph& graph, const TiledMatrix<T>& panel,
                                     const PanelParts& parts) {
    const std::vector<Strip> strips = panel.row_strips();
    const Strip col = panel.col_strips().front();
    const auto copy_all = [&](const Tile<T>& from, const Tile<T>& to) {
        graph.submit(codelets::Copy<T>::all_of(to.shape()), read(from), write(to));
    };
    const Tile<T> top = fetch(graph, panel, panel.all_cols(), panel.all_cols(), parts.ranks());
    std::vector<Tile<T>> tiles;
    for (const PanelParts::Part& part : parts.all()) {
        tiles.push_back(
            graph.temporary<T>(part.rank, {part.rows.size(), panel.cols()}, Layout::column_major));
    }
    for (std::size_t i = 0; i < strips.size(); ++i) {
        const auto [part, rows] = parts.places()[i];
        copy_all(panel.tile(strips[i], col), tiles[part].sub(rows, panel.all_cols()));
    }
    for (std::size_t i = 1; i < tiles.size(); ++i) copy_all(top, tiles[i].top(panel.cols()));
    return tiles;
}

}  // namespace inlay
