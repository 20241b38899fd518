#include "codelets/stacks/team.cuh"
#include "codelets/stacks/transfer_items.hpp"

namespace inlay::codelets {
namespace stacks {
namespace {

/// As an integer, a size is ordered as it is, and a NaN comes last.
using SizeBits = long long;  // NOLINT(google-runtime-int): CUDA's atomics take it
constexpr SizeBits infinite_size = 0x7ffLL << 52;

template <class S>
__device__ SizeBits size_bits(S entry) {
    const Parts<double> parts = parts_of(entry);
    return max(__double_as_longlong(parts.re) & LLONG_MAX,
               __double_as_longlong(parts.im) & LLONG_MAX);
}

/// A team takes one tile of an item, a patch at a time. Where one side goes by rows, a patch is
/// 8 x 4, so that both sides move whole sectors of memory. A plain one only copies and measures.
template <class S, bool Plain>
struct TransferTiles {
    static constexpr int in_flight = 4;
    static constexpr int largest_tile = 1024;  ///< In entries.

    /// What the source has of one.
    struct Tile {
        Block<const S> own;
        Block<const S> mirrored;
        int rows;
        int cols;
        int diagonal;  ///< The row in which it meets the first column.
    };

    Completion completion;
    Demands demands;
    bool conjugates;
    Items<const S> from;
    Items<S> to;
    Items<SizeBits> largest;
    Shape all{};
    int tile_rows = 0;
    int tile_cols = 0;
    int patch_rows = 0;
    int patch_cols = 0;
    Index tiles_down = 0;
    Index tiles = 0;

    void cut() {
        all = to.empty() ? from.shape() : to.shape();
        const bool crosses = (from.like.row_major || completion.mirrors()) && all.cols > 1;
        const int across = lanes_for(all.cols);
        // A lane has about eight entries, to repay its start.
        const int lanes = lanes_for(all.rows * all.cols / 8);
        patch_rows =
            std::min({lanes_for(all.rows), crosses ? 8 : kernel::warp_size, std::max(4, lanes)});
        patch_cols = std::clamp(lanes / patch_rows, 1, across);
        tile_cols = int(std::min<Index>(all.cols, across));
        tile_rows = int(std::min<Index>(round_up(all.rows, patch_rows), largest_tile / across));
        tiles_down = ceil_div(all.rows, tile_rows);
        tiles = tiles_down * ceil_div(all.cols, tile_cols);
    }

    __device__ void operator()(const PartOfWarp& team, Index unit) const {
        const Index item = tiles == 1 ? unit : unit / tiles;
        const Index tile = unit - item * tiles;
        const Index tile_col = tile == 0 ? 0 : tile / tiles_down;
        const Index top = (tile - tile_col * tiles_down) * tile_rows;
        const Index left = tile_col * tile_cols;
        const Block<const S> source = from[item];
        const auto within = [](Index entries, int most) { return int(min(entries, Index{most})); };
        const Tile part{source.sub(top, left, 0, 0), source.sub(left, top, 0, 0),
                        within(source.rows - top, tile_rows), within(source.cols - left, tile_cols),
                        within(max(left - top, Index{-largest_tile}), largest_tile)};
        const int height = within(all.rows - top, tile_rows);
        const int width = within(all.cols - left, tile_cols);
        S* const target = to.empty() ? nullptr : &to[item](top, left);
        const int first_row = team.rank & (patch_rows - 1);
        SizeBits size = 0;
        int row = first_row;
        for (int col = team.rank >> (__ffs(patch_rows) - 1); col < width && row < height;) {
            int rows[in_flight];
            int cols[in_flight];
            S values[in_flight];
#pragma unroll
            for (int i = 0; i < in_flight; ++i) {
                rows[i] = row;
                cols[i] = col;
                values[i] = load(part, row, col);
                row += patch_rows;
                if (row < height) continue;
                row = first_row;
                col += patch_cols;
            }
#pragma unroll
            for (int i = 0; i < in_flight; ++i) {
                if (cols[i] >= width) break;
                const S value = completed(part, rows[i], cols[i], values[i], size);
                if (target != nullptr) target[rows[i] + cols[i] * to.like.ld] = value;
            }
        }
        if (largest.empty()) return;
        for (int distance = 1; distance < team.size; distance *= 2)
            size = max(size, team.across(size, distance));
        if (team.rank != 0) return;
        SizeBits* const found = largest[item].data;
        if (tiles == 1) *found = size;
        if (tiles > 1 && size > *static_cast<volatile SizeBits*>(found)) atomicMax(found, size);
    }

    __device__ S load(const Tile& part, int row, int col) const {
        if (row >= part.rows || col >= part.cols) return S(0);
        if (Plain || completion.keeps(row, col + part.diagonal)) return part.own(row, col);
        if (completion.mirrors()) return part.mirrored(col, row);
        return demands.finite_rest ? part.own(row, col) : S(0);
    }

    __device__ S completed(const Tile& part, int row, int col, S value, SizeBits& size) const {
        if (Plain) {
            size = max(size, size_bits(value));
            return value;
        }
        const bool on_diagonal = row == col + part.diagonal;
        bool refused = false;
        if (completion.keeps(row, col + part.diagonal)) {
            size = max(size, size_bits(value));
            refused = on_diagonal && demands.refuses_diagonal(value);
            if (on_diagonal) value = completion.mirror().on_diagonal(value);
        } else if (completion.mirrors()) {
            refused = demands.finite_rest && size_bits(part.own(row, col)) >= infinite_size;
            value = completion.mirror()(value);
        } else {
            refused = size_bits(value) >= infinite_size;
            value = S(on_diagonal && completion.rest == Rest::identity ? 1 : 0);
        }
        if (refused && size < infinite_size) size = infinite_size;
        return conjugates ? conjugated(value) : value;
    }
};

struct ClearSizes {
    Items<double> largest;

    __device__ void operator()(const PartOfWarp& /*team*/, Index item) const {
        *largest[item].data = 0;
    }
};

}  // namespace
}  // namespace stacks

template <class T>
void TransferItems<T>::cuda(BatchWorker on, Items<const T> from, Items<T> to,
                            Items<double> largest) const {
    using S = kernel::Native<T>;
    by_columns(from, to, [&](const TransferItems& step, Items<const T> source, Items<T> target) {
        const auto run = [&]<bool Plain>() {
            stacks::TransferTiles<S, Plain> work{step.completion,
                                                 demands,
                                                 conjugates,
                                                 kernel::on_device(source),
                                                 kernel::on_device(target),
                                                 largest.template as<stacks::SizeBits>()};
            if (!source.empty() || !target.empty()) work.cut();
            if (!largest.empty() && work.tiles != 1)
                stacks::in_teams(*on.stream, from.count, 1, stacks::ClearSizes{largest});
            stacks::in_teams(*on.stream, from.count * work.tiles, work.patch_rows * work.patch_cols,
                             work);
        };
        const bool plain =
            completion.kept == Kept::whole && demands.least_diagonal == 0 && !conjugates;
        plain ? run.template operator()<true>() : run.template operator()<false>();
    });
}

void JudgeItems::cuda(BatchWorker on, Items<const double> largest) const {
    stacks::in_teams(*on.stream, largest.count, 1, Work{*this, largest, on.report});
}

INLAY_INSTANTIATE(TransferItems);

}  // namespace inlay::codelets
