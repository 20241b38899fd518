#include <cstdlib>

#include "codelets/factor_panel.hpp"
#include "codelets/pivot_election.cuh"
#include "codelets/trsm.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr int threads = 512;
constexpr int warps = threads / warp_size;
constexpr int widest_leaf = warp_size;  // a lane carries one entry of the pivot row
constexpr int narrowest_leaf = 4;
constexpr std::size_t static_shared_bytes = 2048;

/// A few columns of the panel, from the diagonal down. Each block keeps a slab of their rows.
template <class S>
struct Leaf {
    Block<S> panel;
    int first;
    int width;
    int slab_rows;
    std::byte* spilled_slabs;  ///< Global memory, for a panel too tall for shared memory.

    [[nodiscard]] __host__ __device__ std::size_t slab_bytes() const {
        return slab_rows * (width * sizeof(S) + sizeof(int));
    }
};

/// Rows stay where they are while the leaf is factored; only their positions change.
template <class S>
struct Slab {
    S* entries;
    int* positions;
    int stride;
    int rows;

    __device__ S& operator()(int row, int col) const { return entries[col * stride + row]; }
};

/// Swaps the leaf's pivot rows in all the panel's other columns, a warp to a column.
template <class S>
__device__ void swap_other_columns(const Leaf<S>& leaf, const int* pivot_rows) {
    constexpr int batch = 4;  // columns in flight, to hide the latency
    const bool active = lane_id() < leaf.width;
    const int top = leaf.first + lane_id();
    const int source = origin_of(top, pivot_rows, leaf.first, leaf.width);
    const int filler = origin_of(source, pivot_rows, leaf.first, leaf.width);
    const bool displaces = active && source >= leaf.first + leaf.width;
    const int others = int(leaf.panel.cols) - leaf.width;
    const auto column = [&](int other) {
        return leaf.panel.data + (other < leaf.first ? other : other + leaf.width) * leaf.panel.ld;
    };
    for (int start = int(blockIdx.x * warps + warp_id()) * batch; start < others;
         start += int(gridDim.x) * warps * batch) {
        S rising[batch];
        S sinking[batch];
#pragma unroll
        for (int i = 0; i < batch; ++i) {
            if (start + i < others && active) rising[i] = column(start + i)[source];
            if (start + i < others && displaces) sinking[i] = column(start + i)[filler];
        }
        __syncwarp();
#pragma unroll
        for (int i = 0; i < batch; ++i) {
            if (start + i < others && active) column(start + i)[top] = rising[i];
            if (start + i < others && displaces) column(start + i)[source] = sinking[i];
        }
    }
}

/// Takes the pivot of column j into this thread's rows: scales that column, updates the next,
/// and returns the next one's best. The columns after that are left to `finish_update`.
template <class S>
__device__ Candidate eliminate(const Slab<S>& slab, const Leaf<S>& leaf, int j, int pivot_position,
                               const S* pivot_row) {
    const int diagonal = leaf.first + j;
    const S pivot = pivot_row[j];
    const S reciprocal = S(1) / pivot;
    Candidate best = Candidate::none();
    for (int row = int(threadIdx.x); row < slab.rows; row += threads) {
        int& position = slab.positions[row];
        if (position == pivot_position) {
            position = diagonal;
        } else if (position == diagonal) {
            position = pivot_position;
        }
        if (position <= diagonal) continue;
        S multiplier = slab(row, j);
        if (has_reciprocal(abs1(pivot))) {
            multiplier = multiplier * reciprocal;
        } else if (abs1(pivot) != 0) {
            multiplier = multiplier / pivot;
        }
        slab(row, j) = multiplier;
        if (j + 1 == leaf.width) continue;
        const S next = minus_product(slab(row, j + 1), multiplier, pivot_row[j + 1]);
        slab(row, j + 1) = next;
        best.challenge(Candidate::of(next, position, row));
    }
    return best;
}

template <class S>
__device__ void finish_update(const Slab<S>& slab, const Leaf<S>& leaf, int j, const S* pivot_row) {
    constexpr int batch = 4;
    for (int row = int(threadIdx.x); row < slab.rows; row += threads) {
        if (slab.positions[row] <= leaf.first + j) continue;
        const S multiplier = slab(row, j);
        int col = j + 2;
        for (; col + batch <= leaf.width; col += batch) {
            S updated[batch];
#pragma unroll
            for (int i = 0; i < batch; ++i) {
                updated[i] = minus_product(slab(row, col + i), multiplier, pivot_row[col + i]);
            }
#pragma unroll
            for (int i = 0; i < batch; ++i) slab(row, col + i) = updated[i];
        }
        for (; col < leaf.width; ++col) {
            slab(row, col) = minus_product(slab(row, col), multiplier, pivot_row[col]);
        }
    }
}

/// Each column is one election. The bulk of a column's update runs while the next one's posts
/// travel, so the poster brings its own row up to date first.
template <class S, bool Spilled>
__global__ void __launch_bounds__(threads)
    factor_leaf(Leaf<S> leaf, Mailbox<S>* mailbox, Pivots<int> pivots) {
    extern __shared__ double2 shared_slab[];
    __shared__ Candidate warp_best[warps];
    __shared__ S pivot_entries[2][widest_leaf];
    __shared__ int pivot_rows[widest_leaf];

    S* const entries =
        Spilled ? reinterpret_cast<S*>(leaf.spilled_slabs + blockIdx.x * leaf.slab_bytes())
                : reinterpret_cast<S*>(shared_slab);
    const int top = leaf.first + int(blockIdx.x) * leaf.slab_rows;
    const Slab<S> slab{entries, reinterpret_cast<int*>(entries + leaf.width * leaf.slab_rows),
                       leaf.slab_rows, min(leaf.slab_rows, int(leaf.panel.rows) - top)};
    S* const columns = leaf.panel.data + leaf.first * leaf.panel.ld;
    const int lane = lane_id();

    Candidate best = Candidate::none();
    for (int row = int(threadIdx.x); row < slab.rows; row += threads) {
#pragma unroll 16
        for (int col = 0; col < leaf.width; ++col) {
            slab(row, col) = columns[col * leaf.panel.ld + top + row];
        }
        slab.positions[row] = top + row;
        best.challenge(Candidate::of(slab(row, 0), top + row, row));
    }
    for (int j = 0; j < leaf.width; ++j) {
        const S* previous_pivot = pivot_entries[(j + 1) % 2];
        best = best_of_warp(best);
        if (lane == 0) warp_best[warp_id()] = best;
        __syncthreads();
        best = best_of_warp(lane < warps ? warp_best[lane] : Candidate::none());
        if (warp_id() == best.holder % threads / warp_size) {
            S entry = lane < leaf.width ? slab(best.holder, lane) : S(0);
            if (j > 0 && lane > j) {
                entry = minus_product(entry, slab(best.holder, j - 1), previous_pivot[lane]);
            }
            mailbox->post(leaf.first + j, best, entry);
            __syncwarp();
        }
        if (j > 0) finish_update(slab, leaf, j - 1, previous_pivot);
        if (warp_id() == 0) {
            __syncwarp();
            const Candidate winner = mailbox->elect(leaf.first + j);
            pivot_entries[j % 2][lane] = mailbox->entry_of(leaf.first + j, winner.holder);
            if (lane == 0) pivot_rows[j] = winner.position;
            if (lane == 0 && blockIdx.x == 0) {
                pivots.row(leaf.first + j) = winner.position;
                if (winner.magnitude == 0 && pivots.first_zero() == 0) {
                    pivots.first_zero() = leaf.first + j + 1;
                }
            }
        }
        __syncthreads();
        best = eliminate(slab, leaf, j, pivot_rows[j], pivot_entries[j % 2]);
    }
    // Every block loaded its slab before its first post, so any row may be overwritten now.
    for (int row = int(threadIdx.x); row < slab.rows; row += threads) {
        S* const target = columns + slab.positions[row];
#pragma unroll 8
        for (int col = 0; col < leaf.width; ++col) target[col * leaf.panel.ld] = slab(row, col);
    }
    swap_other_columns(leaf, pivot_rows);
}

__global__ void resolve_swaps(Pivots<int> pivots) {
    const Index t = global_thread();
    if (t < pivots.count()) pivots.resolve(int(t));
}

/// The tallest slabs and widest leaves that fit: leaves narrow gradually as the panel grows.
struct Plan {
    int slab_rows;
    int leaf_width;
    bool spilled;
};

template <class S>
Plan plan_for(Index rows, const gpu::Stream& stream) {
    static const int wanted = getenv("X_SLAB") ? atoi(getenv("X_SLAB")) : threads;
    const Index blocks = std::min(stream.multiprocessors(), Mailbox<S>::most_blocks);
    const std::size_t room = stream.shared_bytes_per_block() - static_shared_bytes;
    const Index slab_rows = round_up(std::max<Index>(wanted, ceil_div(rows, blocks)), warp_size);
    for (int width = widest_leaf; width >= narrowest_leaf; width /= 2) {
        if (Leaf<S>{{}, 0, width, int(slab_rows), nullptr}.slab_bytes() <= room) {
            return {int(slab_rows), width, false};
        }
    }
    return {narrow(slab_rows), narrowest_leaf, true};
}

}  // namespace

template <class T>
void FactorPanel<T>::cuda(gpu::Stream& stream, Block<T> panel, Block<int> table) const {
    using S = Scalar<T>;
    const Pivots<int> pivots{table};
    const Plan plan = plan_for<S>(panel.rows, stream);
    Leaf<S> leaf{on_device(panel), 0, plan.leaf_width, plan.slab_rows, nullptr};
    const std::size_t spill_bytes =
        plan.spilled ? ceil_div(panel.rows, plan.slab_rows) * leaf.slab_bytes() : 0;
    auto* mailbox = static_cast<Mailbox<S>*>(stream.scratch(sizeof(Mailbox<S>) + spill_bytes));
    leaf.spilled_slabs = reinterpret_cast<std::byte*>(mailbox + 1);
    zero(stream, mailbox, sizeof(Mailbox<S>));
    zero(stream, &pivots.first_zero(), sizeof(int));

    const auto function = plan.spilled ? factor_leaf<S, true> : factor_leaf<S, false>;
    allow_shared_bytes(function, stream.shared_bytes_per_block() - static_shared_bytes);
    static const bool together = !getenv("X_NOCOOP");
    factor_by_halves(
        panel, 0, panel.cols, plan.leaf_width,
        [&](Index first, Index width) {
            leaf.first = int(first);
            leaf.width = int(width);
            launch(stream, function,
                   {ceil_div(panel.rows - first, plan.slab_rows), threads,
                    plan.spilled ? 0 : leaf.slab_bytes(), together},
                   leaf, mailbox, pivots);
        },
        [&](Block<const T> lower, Block<T> upper) {
            Trsm<T>{Triangle::lower, Diagonal::unit}.cuda(stream, lower, upper);
        },
        [&](Block<const T> a, Block<const T> b, Block<T> c) {
            cublas::gemm(stream, T(-1), a, b, T(1), c);
        });
    launch(stream, resolve_swaps, {ceil_div(panel.cols, warp_size), warp_size}, pivots);
}

INLAY_INSTANTIATE(FactorPanel);

}  // namespace inlay::codelets
