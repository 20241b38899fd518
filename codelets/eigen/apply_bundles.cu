// A warp keeps a window of 128 rows of a few columns of Z in its registers, and slides it down as
// the bundles come by. The products are made on the FP64 tensor cores, in the transposed form
// Z^T -= ((Z^T conj(V)) T^T) V^T, where each result can be the next product's left operand as it
// is.

#include <cuda_pipeline_primitives.h>

#include "codelets/eigen/apply_bundles.hpp"
#include "codelets/vendor/fragment.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

/// A lane's columns stand for Z's rows lane % 4 and 4 more, so that four lanes share a sector of
/// memory. For complex entries the upper rows have the real parts, and the lower ones the imaginary
/// parts.
using Reals = Fragment<double>;
using kernel::add_product;

template <class R>
__device__ void add_product(Reals& c, const Reals& a, Pair<R> b0, Pair<R> b1) {
    add_product(c, a, b0.re, b1.re);
    add_product(c, {{-a.lower[0], -a.lower[1]}, {a.upper[0], a.upper[1]}}, b0.im, b1.im);
}

constexpr int fragments_in_a_step = Sweeps::bundles_in_a_step;
constexpr int staged_bundles = fragments_in_a_step / 2;
/// Two such blocks fill a multiprocessor's registers. One computes while the other moves its
/// window.
constexpr int applying_warps = 4;

/// A lane's view of its warp's columns of Z. What lies outside Z reads as zero.
template <class S>
class WarpColumns {
    static constexpr bool real = std::is_floating_point_v<S>;

public:
    static constexpr int count = real ? 16 : 8;

    __device__ explicit WarpColumns(Block<S> z) {
        const Index col = global_thread() / warp_size * count + lane_id() / 4;
        const int row = lane_id() % 4;
        upper_ = &z(row, col);
        lower_ = &z(row, col + 8);
        upper_rows_ = col < z.cols ? int(z.rows) - row : 0;
        lower_rows_ = col + 8 < z.cols ? int(z.rows) - row : 0;
    }

    [[nodiscard]] __device__ Reals load(int top) const {
        Reals part;
#pragma unroll
        for (int i = 0; i < 2; ++i) {
            const int row = top + 4 * i;
            const S entry = row < upper_rows_ ? upper_[row] : S(0);
            part.upper[i] = real_part(entry);
            if constexpr (real) {
                part.lower[i] = row < lower_rows_ ? lower_[row] : 0;
            } else {
                part.lower[i] = entry.im;
            }
        }
        return part;
    }
    __device__ void store(int top, const Reals& part) const {
#pragma unroll
        for (int i = 0; i < 2; ++i) {
            const int row = top + 4 * i;
            if constexpr (real) {
                if (row < upper_rows_) upper_[row] = S(part.upper[i]);
                if (row < lower_rows_) lower_[row] = S(part.lower[i]);
            } else if (row < upper_rows_) {
                round_into(upper_[row], Pair<double>(part.upper[i], part.lower[i]));
            }
        }
    }
    /// A step's rows, into the second cache.
    __device__ void prefetch(int top) const {
        constexpr int in_a_line = 128 / sizeof(S);
#pragma unroll
        for (int line = 0; line < band_width / in_a_line; line += 4) {
            const int row = top + (line + lane_id() % 4) * in_a_line;
            if (row < upper_rows_) asm volatile("prefetch.global.L2 [%0];" ::"l"(upper_ + row));
            if (real && row < lower_rows_)
                asm volatile("prefetch.global.L2 [%0];" ::"l"(lower_ + row));
        }
    }

private:
    S* upper_;
    S* lower_;
    int upper_rows_;
    int lower_rows_;
};

template <class S>
__device__ __forceinline__ void apply_bundle(const S* v, Reals* z) {
    constexpr int fragments = Bundle::rows / 8;
    const int column = lane_id() / 4;
    const int pair = lane_id() % 4;
    // The two results take the reflectors in these orders, so that no lanes meet in a memory bank.
    const auto projected_on = [](int place) { return place % 4 * 2 + place / 4; };
    const auto weighed = [](int place) { return place / 2 % 2 + place % 2 * 2 + place / 4 * 4; };
    const S* const down = v + projected_on(column) * Bundle::ld + pair;
    Reals projected{};
#pragma unroll
    for (int i = 0; i < fragments; ++i)
        add_product(projected, z[i], conjugated(down[8 * i]), conjugated(down[8 * i + 4]));
    const S* const t = v + Bundle::t + projected_on(2 * pair) * Bundle::size + weighed(column);
    Reals weights{};
    add_product(weights, projected, S(0) - t[0], S(0) - t[2 * Bundle::size]);
    const S* const across = v + weighed(2 * pair) * Bundle::ld + column / 2 + column % 2 * 4;
#pragma unroll
    for (int i = 0; i < fragments; ++i)
        add_product(z[i], weights, across[8 * i], across[8 * i + 2 * Bundle::ld]);
}

template <class S>
__global__ void __launch_bounds__(applying_warps* warp_size, 2)
    slide_down_bundles(Block<const S> bundles, Block<S> z, Sweeps sweeps) {
    constexpr int staged = staged_bundles * Bundle::entries;
    constexpr int in_a_copy = 16 / sizeof(S);
    extern __shared__ __align__(16) std::byte bundle_memory[];
    S* const stages = reinterpret_cast<S*>(bundle_memory);
    const S* next = bundles.data;
    const auto fetch_into = [&](S* stage) {
        if (next == bundles.data + bundles.cols * Bundle::entries) return;
        for (int i = int(threadIdx.x) * in_a_copy; i < staged;
             i += applying_warps * warp_size * in_a_copy)
            __pipeline_memcpy_async(stage + i, next + i, 16);
        __pipeline_commit();
        next += staged;
    };

    constexpr int step = fragments_in_a_step;
    const WarpColumns<S> columns(z);
    Reals window[2 * step];
    fetch_into(stages);
    for (int first = int(sweeps.groups() - 1) * band_width; first >= 0; first -= band_width) {
#pragma unroll
        for (int i = 0; i < 2 * step; ++i) window[i] = columns.load(first + 8 * i);
        int top = first;
        for (; top + 1 < z.rows; top += band_width) {
            columns.prefetch(top + 2 * band_width);
#pragma unroll
            for (int i = 0; i < step; ++i) {
                if (i % staged_bundles == 0) {
                    __pipeline_wait_prior(0);
                    __syncthreads();
                    fetch_into(stages + (i == 0 ? staged : 0));
                }
                apply_bundle(stages + i * Bundle::entries, window + step - 1 - i);
            }
#pragma unroll
            for (int i = 0; i < step; ++i) {
                const Reals finished = window[i];
                window[i] = window[step + i];
                window[step + i] = columns.load(top + 2 * band_width + 8 * i);
                columns.store(top + 8 * i, finished);
            }
        }
        columns.store(top, window[0]);
    }
}

}  // namespace

template <class T>
void ApplyBundles<T>::cuda(gpu::Stream& stream, Block<const T> bundles, Block<T> z) const {
    using S = Native<T>;
    if (bundles.ld != Bundle::entries) throw std::logic_error("the bundles have gaps");
    launch(stream, slide_down_bundles<S>,
           {ceil_div(z.cols, applying_warps * WarpColumns<S>::count), applying_warps * warp_size,
            2 * staged_bundles * Bundle::entries * sizeof(S)},
           on_device(bundles), on_device(z), Sweeps{z.rows, sweeps});
}

INLAY_INSTANTIATE(ApplyBundles);

}  // namespace inlay::codelets
