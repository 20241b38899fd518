#include "codelets/qr/factor_qr.hpp"
#include "codelets/qr/reflector_leaf.cuh"
#include "codelets/qr/tall_qr.hpp"

namespace inlay::codelets {
namespace {

using namespace kernel;

/// Up to this width, each leaf goes onto all the columns to its right. That takes half the launches
/// of halving.
constexpr int widest_by_leaves = 256;
constexpr int weighing_warps = 4;

/// X = T^H X, which for X = V^H A is how much of each reflector A's columns lose. A warp finds that
/// for one column, a reflector at a time, from the lower triangle of V^H V. T's diagonal is
/// known. With `forms_t`, X is T, and gets the rest.
template <class S>
__global__ void __launch_bounds__(weighing_warps* warp_size)
    weigh_reflectors(Block<const S> gram, Block<const S> t, Block<S> x, bool forms_t) {
    __shared__ S found[weighing_warps][widest_by_leaves];
    const int order = int(gram.rows);
    const int col = int(blockIdx.x) * weighing_warps + warp_id();
    if (col >= x.cols) return;
    const int start = forms_t ? col / side * side : 0;
    for (int row = lane_id(); row < start; row += side) x(col, row) = S(0);
    for (int first = start; first < order; first += side) {
        const int row = min(first + lane_id(), order - 1);
        const S* const products = &gram(row, 0);
        S within[side];
#pragma unroll
        for (int k = 0; k < side; ++k) within[k] = products[min(first + k, row) * gram.ld];
        const S own_tau = conjugated(t(row, row));
        S sum = forms_t ? S(row == col ? 1 : 0) : x(row, col);
#pragma unroll 16
        for (int k = start; k < first; ++k)
            sum = minus_product(sum, products[k * gram.ld], found[warp_id()][k]);
#pragma unroll
        for (int k = 0; k < side - 1; ++k) {
            const S weight = from_lane(own_tau * sum, k);
            if (lane_id() > k && (!forms_t || first + k >= col))
                sum = minus_product(sum, within[k], weight);
        }
        const S weight = forms_t && row < col ? S(0) : own_tau * sum;
        found[warp_id()][first + lane_id()] = weight;
        __syncwarp();
        if (first + lane_id() < order && (!forms_t || row != col))
            (forms_t ? x(col, row) : x(row, col)) = forms_t ? conjugated(weight) : weight;
    }
}

/// For a panel whose leaves fit the GPU's registers. Its time does not depend on the entries.
template <class T>
class QrByLeaves {
    using S = Native<T>;
    static constexpr Index rows_in_a_block = reflector_leaf::most_rows_in_a_block<S>;
    /// Messages between blocks take as long as a block does over so many rows.
    static constexpr Index rows_for_one_block = 64;

    struct Room {
        T gram[widest_by_leaves * widest_by_leaves];
        reflector_leaf::Posts<S> posts[256];
    };
    static_assert(sizeof(Room) <= InnerProducts<T>::spared_scratch);

public:
    static bool takes(const gpu::Stream& stream, Index rows) {
        const auto most_blocks = Index(std::extent_v<decltype(Room::posts)>);
        return rows <= rows_in_a_block * std::min<Index>(most_blocks, stream.multiprocessors());
    }

    QrByLeaves(gpu::Stream& stream, Index rows)
        : stream_(stream),
          room_(reinterpret_cast<Room*>(static_cast<char*>(stream.scratch(gpu::usual_scratch)) +
                                        gpu::usual_scratch - InnerProducts<T>::spared_scratch)),
          cluster_(rows <= rows_for_one_block
                       ? 0
                       : std::min(reflector_leaf::most_in_cluster,
                                  largest_cluster(stream, reflector_leaf::factor<S>,
                                                  reflector_leaf::threads))) {}

    bool operator()(bool needs_t, Block<T> a, Block<T> r, Block<T> t) const {
        const Index n = a.cols;
        const Block<T> gram{room_->gram, n, n, widest_by_leaves};
        if (launch_for(a.rows - std::min<Index>(side, n)).together == Blocks::one_grid)
            zero(stream_, room_->posts, sizeof room_->posts);
        for (Index first = 0; first < n; first += side) {
            const Index width = std::min<Index>(side, n - first);
            const Index end = first + width;
            factor_leaf(a, r, t, first, width);
            if (end == n && !needs_t) break;
            const Block<T> rows = a.row_range(first, a.rows - first);
            const Block<T> v = rows.sub(0, first, rows.rows, width);
            const Index from = needs_t ? 0 : first;
            InnerProducts<T>{}.cuda(stream_, v, rows.sub(0, from, rows.rows, n - from),
                                    gram.sub(first, from, width, n - from));
            if (end == n) break;
            const Block<T> weights = gram.sub(first, end, width, n - end);
            weigh(gram.sub(first, first, width, width), t.sub(first, first, width, width), weights,
                  false);
            Gemm<T>{{-1, 1}}.cuda(stream_, v, weights, rows.sub(0, end, rows.rows, n - end));
        }
        if (needs_t) weigh(gram, t, t, true);
        return true;
    }

private:
    [[nodiscard]] Launch launch_for(Index rows) const {
        if (rows <= rows_for_one_block) return {1, reflector_leaf::threads};
        const Index needed = ceil_div(rows, rows_in_a_block);
        if (needed > cluster_) return {needed, reflector_leaf::threads, 0, Blocks::one_grid};
        return {std::min<Index>(cluster_, ceil_div(rows, rows_for_one_block)),
                reflector_leaf::threads, 0, Blocks::one_cluster};
    }

    void factor_leaf(Block<T> a, Block<T> r, Block<T> t, Index first, Index width) const {
        const Index below = a.rows - first - width;
        const Launch how = launch_for(below);
        const Index runs =
            ceil_div(below, how.blocks * reflector_leaf::warps * reflector_leaf::run<S>);
        launch(stream_, reflector_leaf::factor<S>, how,
               {on_device(a), on_device(r), on_device(t), int(first), int(width), int(runs),
                how.together == Blocks::one_grid ? room_->posts : nullptr});
    }

    void weigh(Block<const T> gram, Block<const T> t, Block<T> x, bool forms_t) const {
        launch(stream_, weigh_reflectors<S>,
               {ceil_div(x.cols, weighing_warps), weighing_warps * warp_size}, on_device(gram),
               on_device(t), on_device(x), forms_t);
    }

    gpu::Stream& stream_;
    Room* room_;  // on the device
    int cluster_;
};

}  // namespace

template <class T>
void FactorQr<T>::cuda(gpu::Stream& stream, Block<T> a, Block<T> r, Block<T> t) const {
    if (QrByLeaves<T>::takes(stream, a.rows)) {
        if (a.cols > widest_by_leaves) {
            for (const Block<T> square : {r, t}) Scale<T>{0}.cuda(stream, square);
        }
        return qr_by_halves(OnStream{stream}, widest_by_leaves, a, r, t, needs_t,
                            QrByLeaves<T>(stream, a.rows));
    }
    // A wide leaf takes fewer passes over the panel, and keeps the GPU waiting longer for the host.
    const Index width = a.rows > 500'000 ? 128 : 64;
    const TallQrRoom room{width, Index(gpu::usual_scratch / sizeof(T)) / width - width};
    TallQr(OnStream{stream}, room, static_cast<T*>(stream.mapped(room.on_host() * sizeof(T))),
           static_cast<T*>(stream.scratch(room.on_device() * sizeof(T))))
        .factor(a, r, t, needs_t);
}

INLAY_INSTANTIATE(FactorQr);

}  // namespace inlay::codelets
