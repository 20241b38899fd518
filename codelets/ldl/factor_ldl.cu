#include "codelets/ldl/bunch_kaufman.hpp"
#include "codelets/lu/pivot_election.cuh"

namespace inlay::codelets {
namespace ldl {
namespace {

constexpr int panel_threads = 512;
constexpr int panel_warps = panel_threads / kernel::warp_size;

template <class S>
struct SharedOfPanel {
    int holders[FactorLdl<float>::widest + 1];
    S weights[FactorLdl<float>::widest];
    S sums[panel_threads];
    Largest of_warps[2][panel_warps];
};

/// A block takes `band` rows at a time. Its first threads own one each, and the others help with
/// the product by L, which would otherwise be a long chain of loads.
template <class S>
class GridOfPanel {
public:
    /// `posts` has two for each block.
    __device__ GridOfPanel(const Panel<S>& panel, int band, SharedOfPanel<S>& shared,
                           Largest* posts)
        : holders(shared.holders), panel_(panel), band_(band), shared_(shared), posts_(posts) {}

    int* holders;

    template <class Work>
    __device__ static void once(const Work& work) {
        if (threadIdx.x == 0) work();
        __syncthreads();
    }
    template <class Work>
    __device__ static void each(Index rows, Index cols, const Work& work) {
        kernel::for_each_entry(Block<S>{nullptr, rows, cols}, work);
        kernel::sync_grid();
    }

    __device__ Tried<S> attempt(const Trial& trial, const Step<S>& last) {
        const int thread = int(threadIdx.x);
        if (const int k = panel_threads - 1 - thread; k < trial.done)
            shared_.weights[k] = panel_.weight(trial, last, k);
        Largest largest = Largest::none();
        for (int top = int(blockIdx.x) * band_; top < panel_.rows(); top += int(gridDim.x) * band_)
            on_band(trial, last, top + thread % band_, largest);

        // Trials alternate between the two, as no block can be two ahead of another.
        Largest* const posts = posts_ + (trials_++ % 2) * gridDim.x;
        largest = largest_of_block(largest, shared_.of_warps[0]);
        if (thread == 0) posts[blockIdx.x] = largest;
        kernel::sync_grid();
        const S diagonal = panel_.tried(trial.column, trial.slot);
        largest = thread < int(gridDim.x) ? posts[thread] : Largest::none();
        return {diagonal, largest_of_block(largest, shared_.of_warps[1])};
    }

private:
    __device__ void on_band(const Trial& trial, const Step<S>& last, int i, Largest& largest) {
        const int thread = int(threadIdx.x);
        const bool owns = thread < band_ && i < panel_.rows();
        S entry(0);
        if (owns) {
            entry = panel_.entry(i, trial.column);
            panel_.take_in(last, i);
        }
        __syncthreads();
        shared_.sums[thread] = i < panel_.rows() ? share_of_product(trial, i) : S(0);
        __syncthreads();
        if (!owns) return;
        for (int helper = thread; helper < panel_threads; helper += band_)
            entry = entry + shared_.sums[helper];
        panel_.keep(trial, i, entry, largest);
    }

    /// This thread's terms of minus L's row times the weights. A batch's loads all start at once.
    [[nodiscard]] __device__ S share_of_product(const Trial& trial, int i) const {
        constexpr int batch = sizeof(S) > 8 ? 8 : 16;
        const int stride = panel_threads / band_;
        S sum(0);
        for (int first = int(threadIdx.x) / band_; first < trial.done; first += batch * stride) {
            S loaded[batch];
#pragma unroll
            for (int load = 0; load < batch; ++load) {
                const int k = first + load * stride;
                loaded[load] = k < trial.done ? panel_.l(i, k) : S(0);
            }
#pragma unroll
            for (int load = 0; load < batch; ++load) {
                if (const int k = first + load * stride; k < trial.done)
                    sum = kernel::minus_product(sum, loaded[load], shared_.weights[k]);
            }
        }
        return sum;
    }

    __device__ static int lane_with(const Largest& mine) {
        return kernel::lane_with_best(kernel::Candidate::of(mine.size, mine.place));
    }
    /// Every thread gets it.
    __device__ static Largest largest_of_block(const Largest& mine, Largest* of_warps) {
        const int lane = kernel::lane_id();
        if (lane == lane_with(mine)) of_warps[kernel::warp_id()] = mine;
        __syncthreads();
        return of_warps[lane_with(of_warps[lane % panel_warps])];
    }

    const Panel<S>& panel_;
    int band_;
    SharedOfPanel<S>& shared_;
    Largest* posts_;
    int trials_ = 0;
};

template <class S>
__global__ void __launch_bounds__(panel_threads, 1)
    factor_on_grid(const __grid_constant__ Panel<S> panel, int band, Largest* posts) {
    __shared__ SharedOfPanel<S> shared;
    GridOfPanel<S> grid(panel, band, shared, posts);
    panel.factor(grid);
}

}  // namespace
}  // namespace ldl

template <class T>
void FactorLdl<T>::cuda(gpu::Stream& stream, Block<T> a, Block<T> work, Block<int> table) const {
    using S = kernel::Native<T>;
    const Index most_blocks = std::min(stream.multiprocessors(), ldl::panel_threads);
    int band = kernel::warp_size;
    while (band < ldl::panel_threads && band * most_blocks < a.rows) band *= 2;
    const Index blocks = std::min(most_blocks, ceil_div(a.rows, band));
    kernel::launch(stream, ldl::factor_on_grid<S>,
                   {blocks, ldl::panel_threads, 0, kernel::Blocks::one_grid},
                   {*this, kernel::on_device(a), kernel::on_device(work), table}, band,
                   static_cast<ldl::Largest*>(stream.scratch(2 * blocks * sizeof(ldl::Largest))));
}

INLAY_INSTANTIATE(FactorLdl);

}  // namespace inlay::codelets
