#pragma once

#include <span>
#include <vector>

#include "algorithms/common/movement.hpp"

namespace inlay {

using Strips = std::vector<Strip>;

/// This rank's column strips, in groups whose rows travel as one message. The first groups are
/// small, because the next panels wait for them.
std::vector<Strips> message_groups(Strips cols, std::size_t bytes_for_each_column,
                                   const Network& network);

/// The net effect of a sequence of row swaps, sorted by the strips that rows leave and enter, so
/// that each pair of strips exchanges one message for each group of columns.
class RowExchange {
public:
    struct Swap {
        Index row;
        Index other;
    };

    /// Rows count as the strips' indices do. The top `lifted` rows are for `apply_lifting`.
    RowExchange(const Strips& row_strips, std::span<const Swap> swaps, Index lifted = 0);

    /// On some column strips of one process column, in a matrix with those row strips.
    template <class T>
    void apply(Graph& graph, const TiledMatrix<T>& a, const Strips& cols) const {
        apply_lifting(graph, a, cols, {});
    }

    /// The same, but the new top rows go side by side into a tile on each of `ranks`, and not
    /// into `a`. Returns this rank's tile if it has one, and otherwise the first's.
    template <class T>
    Tile<T> apply_lifting(Graph& graph, const TiledMatrix<T>& a, const Strips& cols,
                          std::span<const int> ranks) const {
        Index width = 0;
        for (const Strip& col : cols) width += col.indices.size();
        std::vector<Tile<T>> messages;  // every row leaves before any arrives
        for (const Leg& leg : legs_) {
            const Strip& from = strips_[leg.from];
            messages.push_back(graph.temporary<T>(a.owner(from, cols.front()),
                                                  {total_length(leg.rows), width}, a.layout()));
            for_each_beside(a, from, cols, messages.back(),
                            [&](const auto& tile, const auto& part) {
                                move_entries(graph, tile, part, rows_of(tile, packed(leg.rows)));
                            });
        }
        const int holder = ranks.empty() ? Tile<T>::nobody : ranks[nearest_copy(graph, ranks)];
        const Tile<T> top = graph.temporary<T>(holder, {lifted_, width}, a.layout());
        for (std::size_t i = 0; i < legs_.size(); ++i) {
            const auto& [from, to, rows] = legs_[i];
            if (to == to_top) {
                for (const int rank : ranks) {
                    if (rank == holder || messages[i].is_local())
                        deliver(graph, messages[i], held_by(rank, top), rows_of(top, rows));
                }
                continue;
            }
            const Tile<T> arrived = send_to(graph, messages[i], a.owner(strips_[to], cols.front()));
            for_each_beside(a, strips_[to], cols, arrived, [&](const auto& tile, const auto& part) {
                move_entries(graph, part, tile, rows_of(tile, unpacked(legs_[i].rows)));
            });
        }
        return top;
    }

private:
    static constexpr std::size_t to_top = -1;
    struct Leg {
        std::size_t from;
        std::size_t to;
        Runs rows;
    };

    template <class T>
    static Route rows_of(const Tile<T>& tile, Runs rows) {
        return {std::move(rows), {{0, 0, tile.cols()}}};
    }

    /// Calls `visit` with each tile of a row strip and its columns of a message, where both are.
    template <class T, class Visit>
    static void for_each_beside(const TiledMatrix<T>& a, const Strip& row, const Strips& cols,
                                const Tile<T>& message, Visit visit) {
        if (!message.is_local()) return;
        for (Range next; const Strip& col : cols) {
            next = {next.end, next.end + col.indices.size()};
            visit(a.tile(row, col), message.sub({0, message.rows()}, next));
        }
    }

    Strips strips_;
    Index lifted_;
    std::vector<Leg> legs_;
};

}  // namespace inlay
