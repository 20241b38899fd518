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
    return max(__double_as_longlong(parts.re) & LLONG_MAX, __double_as_longlong(parts.im) & LLONG_MAX);
}

/// A team takes one tile of an item, a patch at a time. Where one side goes by rows, a patch is
/// 8 x 4, so that both sides move whole sectors of memory.
template <class S>
struct TransferTiles {
    static constexpr int in_flight = 4;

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
        patch_rows = std::min(lanes_for(all.rows), crosses ? 8 : kernel::warp_size);
        patch_cols = std::clamp(across / in_flight, 1, kernel::warp_size / patch_rows);
        tile_cols = int(std::min<Index>(all.cols, across));
        tile_rows = int(std::min<Index>(round_up(all.rows, patch_rows), 1024 / across));
        tiles_down = ceil_div(all.rows, tile_rows);
        tiles = tiles_down * ceil_div(all.cols, tile_cols);
    }

    __device__ void operator()(const PartOfWarp& team, Index unit) const {
        const Index item = tiles == 1 ? unit : unit / tiles;
        const Index tile = unit - item * tiles;
        const Index tile_col = tile == 0 ? 0 : tile / tiles_down;
        const Index top = (tile - tile_col * tiles_down) * tile_rows + (team.rank & (patch_rows - 1));
        const Index bottom = top + tile_rows;
        const Index right = min(all.cols, (tile_col + 1) * tile_cols);
        const Block<const S> source = from[item];
        const Block<S> target = to.empty() ? Block<S>{} : to[item];
        SizeBits size = 0;
        Index row = top;
        for (Index col = tile_col * tile_cols + team.rank / patch_rows; col < right;) {
            Index rows[in_flight];
            Index cols[in_flight];
            S values[in_flight];
#pragma unroll
            for (int i = 0; i < in_flight; ++i) {
                rows[i] = col < right ? row : all.rows;
                cols[i] = col;
                values[i] = load(source, rows[i], col);
                if ((row += patch_rows) < bottom) continue;
                row = top;
                col += patch_cols;
            }
#pragma unroll
            for (int i = 0; i < in_flight; ++i) {
                if (rows[i] >= all.rows) continue;
                const S value = completed(source, rows[i], cols[i], values[i], size);
                if (!to.empty()) target.data[rows[i] + cols[i] * target.ld] = value;
            }
        }
        if (largest.empty()) return;
        for (int distance = 1; distance < team.size; distance *= 2)
            size = max(size, team.across(size, distance));
        if (team.rank != 0) return;
        SizeBits* const found = largest[item].data;
        if (tiles == 1) *found = size;
        if (tiles > 1 && size > __ldcg(found)) atomicMax(found, size);
    }

    __device__ S load(const Block<const S>& source, Index row, Index col) const {
        const bool kept = completion.keeps(row, col);
        const bool wanted = row < source.rows && col < source.cols &&
                            (kept || completion.mirrors() || demands.finite_rest);
        const bool mirrored = !kept && completion.mirrors();
        return wanted ? source(mirrored ? col : row, mirrored ? row : col) : S(0);
    }

    __device__ S completed(const Block<const S>& source, Index row, Index col, S value,
                           SizeBits& size) const {
        bool refused = false;
        if (completion.keeps(row, col)) {
            size = max(size, size_bits(value));
            refused = row == col && demands.refuses_diagonal(value);
            if (row == col) value = completion.mirror().on_diagonal(value);
        } else if (completion.mirrors()) {
            refused = demands.finite_rest && size_bits(source(row, col)) >= infinite_size;
            value = completion.mirror()(value);
        } else {
            refused = size_bits(value) >= infinite_size;
            value = S(row == col && completion.rest == Rest::identity ? 1 : 0);
        }
        if (refused && size < infinite_size) size = infinite_size;
        return conjugates ? conjugated(value) : value;
    }
};

struct ClearSizes {
    Items<double> largest;

    __device__ void operator()(const PartOfWarp& /*team*/, Index item) const { *largest[item].data = 0; }
};

}  // namespace
}  // namespace stacks

template <class T>
void TransferItems<T>::cuda(BatchWorker on, Items<const T> from, Items<T> to,
                            Items<double> largest) const {
    using S = kernel::Native<T>;
    by_columns(from, to, [&](const TransferItems& step, Items<const T> source, Items<T> target) {
        stacks::TransferTiles<S> work{step.completion,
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
    });
}

void JudgeItems::cuda(BatchWorker on, Items<const double> largest) const {
    stacks::in_teams(*on.stream, largest.count, 1, Work{*this, largest, on.report});
}

INLAY_INSTANTIATE(TransferItems);

}  // namespace inlay::codelets
