#pragma once

#include <span>
#include <vector>

#include "algorithms/common/movement.hpp"

namespace inlay {

/// The net effect of a sequence of row swaps, sorted by the strips that rows leave and enter, so
/// that each pair of strips exchanges one message for each column of tiles.
class RowExchange {
public:
    struct Swap {
        Index row;
        Index other;
    };

    RowExchange() = default;
    /// Rows count as the strips' indices do.
    RowExchange(const std::vector<Strip>& row_strips, std::span<const Swap> swaps);

    /// On the tiles of one column strip of a matrix with those row strips.
    template <class T>
    void apply(Graph& graph, const TiledMatrix<T>& a, const Strip& col) const {
        const Runs all_cols{{0, 0, col.indices.size()}};
        std::vector<Tile<T>> parcels;  // every row leaves before any arrives
        parcels.reserve(legs_.size());
        for (const Leg& leg : legs_) {
            parcels.push_back(pack(graph, a.tile(strips_[leg.from], col), {leg.rows, all_cols}));
        }
        for (std::size_t i = 0; i < legs_.size(); ++i) {
            deliver(graph, parcels[i], a.tile(strips_[legs_[i].to], col),
                    {legs_[i].rows, all_cols});
        }
    }

private:
    struct Leg {
        std::size_t from;
        std::size_t to;
        Runs rows;
    };
    std::vector<Strip> strips_;
    std::vector<Leg> legs_;
};

}  // namespace inlay
