#pragma once
// Householder's QR of up to 32 columns, in one kernel. A lane has a column, and a warp keeps a few
// rows in its registers. So a reflector's products with all the columns need one sum over the
// warps. Every block has its own copy of the top square.

#include <limits>

#include "codelets/lu/pivot_election.cuh"

namespace inlay::kernel::reflector_leaf {

constexpr int warps = 8;
constexpr int threads = warps * warp_size;
constexpr int most_in_cluster = 16;
constexpr int top_rows = side / warps;  // of a warp
/// A warp's other rows come in runs that fill a memory transaction.
template <class S>
constexpr int run = sizeof(S) > 8 ? 4 : 8;
constexpr int most_runs = 8;
template <class S>
constexpr Index most_rows_in_a_block = Index{warps} * most_runs* run<S>;
/// A column takes up to four sums.
constexpr int most_rounds = 4 * side;

/// A block's sums, for a grid that is no cluster. They start as zeros.
template <class S>
using Posts = Stamped<S>[2][warp_size];

template <class S>
struct Leaf {
    Block<S> panel;
    Block<S> r;
    Block<S> t;  ///< Its diagonal gets tau.
    int first;
    int width;
    int runs;         ///< Of each warp.
    Posts<S>* posts;  ///< Null unless the blocks are one grid.
};

template <class S>
struct Partials {
    alignas(16) S of_warps[2][warps][warp_size];
    alignas(16) S of_blocks[2][most_in_cluster][warp_size];
    Arrivals arrivals[2];
};

/// Joins a value of each lane over all warps of all blocks. They all get the same bits. Rounds use
/// two buffers by turns, as no block can be two rounds ahead of another.
template <class S>
class AllWarps {
public:
    __device__ AllWarps(const Leaf<S>& leaf, Partials<S>& partials)
        : posts_(leaf.posts), partials_(partials), round_(leaf.first / side * most_rounds) {
        if (posts_ != nullptr || gridDim.x == 1) return;
        if (threadIdx.x < 2) partials.arrivals[threadIdx.x].open();
        sync_cluster();
    }

    /// Zero is `join`'s neutral value.
    template <class Join>
    __device__ S operator()(S own, Join join) {
        const int round = round_++;
        const int blocks = int(gridDim.x);
        auto& of_warps = partials_.of_warps[round % 2];
        auto& of_blocks = partials_.of_blocks[round % 2];
        of_warps[warp_id()][lane_id()] = own;
        __syncthreads();
        own = joined(of_warps, warps, join);
        if (blocks == 1) return own;
        if (posts_ != nullptr) {
            if (warp_id() == 0) posts_[blockIdx.x][round % 2][lane_id()].store(own, round);
            of_blocks[warp_id()][lane_id()] = poll(round, join);
            __syncthreads();
            return joined(of_blocks, warps, join);
        }
        Arrivals& arrivals = partials_.arrivals[round % 2];
        if (threadIdx.x == 0) arrivals.expect(blocks * sizeof of_blocks[0]);
        for (int block = warp_id(); block < blocks; block += warps)
            arrivals.send(block, of_blocks[blockIdx.x][lane_id()], own);
        static_assert(most_rounds % 4 == 0, "each leaf starts in an even phase");
        arrivals.wait(round / 2);
        return joined(of_blocks, blocks, join);
    }

private:
    template <int Most, class Join>
    __device__ static S joined(const S (&all)[Most][warp_size], int count, Join join) {
        S parts[Most];
#pragma unroll
        for (int i = 0; i < Most; ++i) parts[i] = i < count ? all[i][lane_id()] : S(0);
            // Each result takes the place of a part that has been used, which makes this a tree.
#pragma unroll
        for (int i = 0; i < Most - 1; ++i)
            parts[i] = join(parts[2 * i % Most], parts[(2 * i + 1) % Most]);
        return parts[Most - 2];
    }

    /// This warp's share of the blocks' posts.
    template <class Join>
    __device__ S poll(int round, Join join) const {
        for (;;) {
            S all(0);
            bool fresh = true;
#pragma unroll 4
            for (int block = warp_id(); block < int(gridDim.x); block += warps) {
                S posted;
                fresh &= posts_[block][round % 2][lane_id()].load(posted, round);
                all = join(all, posted);
            }
            if (__all_sync(all_lanes, fresh)) return all;
        }
    }

    Posts<S>* posts_;
    Partials<S>& partials_;
    int round_;
};

template <class S>
struct Shared {
    Partials<S> partials;
    alignas(16) S columns[warps][most_runs * run<S>];  // each warp's rows of the current column
    S pivot_rows[2][warp_size];
    S staged[warps][run<S>][warp_size + 1];
};

template <class S>
class Factoring {
    using R = decltype(real_part(S()));
    using Limits = std::numeric_limits<R>;
    static constexpr R greatest = Limits::max();
    static constexpr R infinity = Limits::infinity();
    static constexpr R least_safe = Limits::min() / Limits::epsilon();

public:
    __device__ Factoring(const Leaf<S>& leaf, Shared<S>& shared)
        : leaf_(leaf), shared_(shared), all_warps_(leaf, shared.partials) {}

    __device__ void load() {
        each_top([&](S& entry, int row) {
            entry = max(row, lane_id()) < leaf_.width ? at(row, lane_id()) : S(0);
        });
        each_held([&](S& entry, int i) {
            const int2 place = place_in_memory(i);
            entry = is_inside(place) ? at(place.x, place.y) : S(0);
        });
        exchange_with_lanes(true);
    }

    __device__ void reflect(int j) {
        S products = products_with(j);
        S row = shared_.pivot_rows[j % 2][lane_id()];
        R factor = 1;
        const bool safe = is_safe(j, products, row);
        if (!safe) {
            const S alpha = from_lane(row, j);
            const R below = largest_below(j);
            if (below == 0 && parts_of(alpha).im == 0) return;
            factor = factor_for(fmax(below, largest_part(alpha)));
            if (lane_id() == j) {
                each_top([&](S& entry, int i) { entry = i >= j ? scaled(entry, factor) : entry; });
                each_held([&](S& entry, int /*i*/) { entry = scaled(entry, factor); });
            }
            products = products_with(j);
            row = shared_.pivot_rows[j % 2][lane_id()];
        }
        const S alpha = from_lane(row, j);
        const R squares = real_part(from_lane(products, j)) + squared(alpha);
        const R beta = -copysign(sqrt(squares), real_part(alpha));
        const S tau = over(S(beta) - alpha, beta);
        S scale = reciprocal(alpha - S(beta));
        if (!safe) {  // as in LAPACK, the products are then the finished reflector's
            if (lane_id() == j) {
                each_top([&](S& entry, int i) { entry = i > j ? entry * scale : entry; });
                each_held([&](S& entry, int /*i*/) { entry = entry * scale; });
            }
            scale = S(1);
            products = products_with(j);
        }
        const S weight = conjugated(tau) * (row + conjugated(scale) * products);

        S* const column = shared_.columns[warp_id()];
        for (int i = lane_id(); i < leaf_.runs * run<S>; i += warp_size)
            column[i] = column[i] * scale;
        __syncwarp();
        each_top([&](S& entry, int i) {
            const S v = from_lane(entry, j) * scale;
            if (i > j && lane_id() > j) entry = minus_product(entry, v, weight);
            if (i == j && lane_id() > j) entry = entry - weight;
            if (i == j && lane_id() == j) entry = S(factor == 1 ? beta : beta / factor);
        });
        if (lane_id() > j)
            each_held([&](S& entry, int i) { entry = minus_product(entry, column[i], weight); });
        if (lane_id() != j) return;
        tau_ = tau;
        scale_ = scale;
    }

    /// V gets its zeros and ones, and R all of these columns.
    __device__ void store() {
        const int first = leaf_.first;
        each_held([&](S& entry, int /*i*/) { entry = entry * scale_; });
        exchange_with_lanes(false);
        each_held([&](S& entry, int i) {
            if (const int2 place = place_in_memory(i); is_inside(place))
                at(place.x, place.y) = entry;
        });
        const int order = int(leaf_.r.rows);
        for (int i = int(global_thread()); i < order * leaf_.width; i += int(gridDim.x) * threads) {
            const int row = i % order;
            const int col = first + i / order;
            if (row >= first + leaf_.width) leaf_.r(row, col) = S(0);
            if (row >= first) continue;
            leaf_.r(row, col) = leaf_.panel(row, col);
            leaf_.panel(row, col) = S(0);
        }
        const int col = lane_id();
        if (blockIdx.x > 0 || col >= leaf_.width) return;
        if (warp_id() == 0) leaf_.t(first + col, first + col) = tau_;
        each_top([&](S& entry, int row) {
            if (row >= leaf_.width) return;
            leaf_.r(first + row, first + col) = row <= col ? entry : S(0);
            at(row, col) = row > col ? entry * scale_ : S(row == col ? 1 : 0);
        });
    }

private:
    template <class Visit>
    __device__ void each_top(Visit visit) {
#pragma unroll
        for (int i = 0; i < top_rows; ++i) visit(top_[i], i * warps + warp_id());
    }
    template <class Visit>
    __device__ void each_held(Visit visit) {
#pragma unroll
        for (int number = 0; number < most_runs; ++number) {
            if (number >= leaf_.runs) break;
#pragma unroll
            for (int i = number * run<S>; i < (number + 1) * run<S>; ++i) visit(held_[i], i);
        }
    }

    [[nodiscard]] __device__ S& at(int row, int col) const {
        return leaf_.panel.data[leaf_.first + row + (leaf_.first + col) * leaf_.panel.ld];
    }
    /// On their way to and from memory, neighbouring lanes have neighbouring rows of a run.
    __device__ static int2 place_in_run(int i) {
        return {lane_id() % run<S>, (i % run<S> * warp_size + lane_id()) / run<S>};
    }
    [[nodiscard]] __device__ int2 place_in_memory(int i) const {
        const int runs_above = (int(blockIdx.x) * warps + warp_id()) * leaf_.runs + i / run<S>;
        return {leaf_.width + runs_above * run<S> + place_in_run(i).x, place_in_run(i).y};
    }
    [[nodiscard]] __device__ bool is_inside(int2 place) const {
        return leaf_.first + place.x < leaf_.panel.rows && place.y < leaf_.width;
    }
    __device__ void exchange_with_lanes(bool from_memory) {
        auto& staged = shared_.staged[warp_id()];
        const auto slot = [&](int i, bool as_in_memory) -> S& {
            return as_in_memory ? staged[place_in_run(i).x][place_in_run(i).y]
                                : staged[i][lane_id()];
        };
#pragma unroll
        for (int number = 0; number < most_runs; ++number) {
            if (number >= leaf_.runs) break;
            __syncwarp();
#pragma unroll
            for (int i = 0; i < run<S>; ++i) slot(i, from_memory) = held_[number * run<S> + i];
            __syncwarp();
#pragma unroll
            for (int i = 0; i < run<S>; ++i) held_[number * run<S> + i] = slot(i, !from_memory);
        }
    }

    /// Of column j with this lane's, below row j. That row is left in `pivot_rows`.
    __device__ S products_with(int j) {
        S* const column = shared_.columns[warp_id()];
        __syncwarp();
        if (lane_id() == j) each_held([&](S& entry, int i) { column[i] = entry; });
        __syncwarp();
        S sums[4] = {};
        each_top([&](S& entry, int row) {
            const S product = conjugated(from_lane(entry, j)) * entry;
            if (row > j && blockIdx.x == 0) sums[3] = sums[3] + product;
            if (row == j) shared_.pivot_rows[j % 2][lane_id()] = entry;
        });
        each_held([&](S& entry, int i) {
            sums[i % 4] = minus_product(sums[i % 4], scaled(conjugated(column[i]), R(-1)), entry);
        });
        return all_warps_((sums[0] + sums[1]) + (sums[2] + sums[3]),
                          [](S a, S b) { return a + b; });
    }

    /// LAPACK scales a column before its products. Here that is needed only where they have
    /// overflowed, or may have underflowed for want of it.
    [[nodiscard]] __device__ bool is_safe(int j, S products, S row) const {
        const R squares = real_part(from_lane(products, j));
        const R size = abs1(products);
        const bool own = lane_id() == j
                             ? squares > least_safe && squares + squared(row) < 1 / least_safe
                             : size <= greatest && (size > least_safe || squares > R(0x1p-8));
        return __all_sync(all_lanes, own || lane_id() < j || lane_id() >= leaf_.width);
    }

    /// A NaN counts as infinite.
    __device__ R largest_below(int j) {
        R own = 0;
        each_top([&](S& entry, int row) { own = row > j ? fmax(own, largest_part(entry)) : own; });
        each_held([&](S& entry, int /*i*/) { own = fmax(own, largest_part(entry)); });
        const auto larger = [](S a, S b) { return S(fmax(real_part(a), real_part(b))); };
        return real_part(from_lane(all_warps_(S(own), larger), j));
    }

    /// The power of two that gives a column with this largest entry a norm of at most about 1.
    [[nodiscard]] __device__ R factor_for(R largest) const {
        if (largest == 0 || largest == infinity) return 1;
        const int exponent = ilogb(largest) + ilogb(R(leaf_.panel.rows)) / 2 + 2;
        constexpr int most = Limits::max_exponent - 2;
        return ldexp(R(1), -max(-most, min(most, exponent)));
    }

    __device__ static R largest_part(R entry) {
        return fmin(fabs(entry), infinity);
    }
    __device__ static R largest_part(Pair<R> entry) {
        return fmax(largest_part(entry.re), largest_part(entry.im));
    }
    __device__ static R squared(S entry) {
        return real_part(conjugated(entry) * entry);
    }
    __device__ static R over(R a, R b) {
        return a / b;
    }
    __device__ static Pair<R> over(Pair<R> a, R b) {
        return Pair<R>(a.re / b, a.im / b);
    }
    __device__ static R reciprocal(R a) {
        return 1 / a;
    }
    __device__ static Pair<R> reciprocal(Pair<R> a) {
        return over(conjugated(a), a.re * a.re + a.im * a.im);
    }

    const Leaf<S>& leaf_;
    Shared<S>& shared_;
    AllWarps<S> all_warps_;
    S top_[top_rows];
    S held_[most_runs * run<S>];
    S tau_ = S(0);
    S scale_ = S(1);  // it makes this lane's column its reflector
};

template <class S>
__global__ void __launch_bounds__(threads, 1) factor(const __grid_constant__ Leaf<S> leaf) {
    __shared__ Shared<S> shared;
    Factoring<S> factoring(leaf, shared);
    factoring.load();
    for (int j = 0; j < leaf.width; ++j) factoring.reflect(j);
    factoring.store();
}

}  // namespace inlay::kernel::reflector_leaf
