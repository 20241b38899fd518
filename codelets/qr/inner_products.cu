#include "codelets/qr/inner_products.hpp"
#include "codelets/vendor/cublas.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

constexpr int summing_threads = 256;

template <class S>
struct KahanSum {
    S sum = S(0);
    S lost = S(0);

    __device__ void add(S term) {
        const S before = sum;
        lost = lost + term;
        sum = sum + lost;
        lost = lost - (sum - before);
    }
};

/// C = the sum of the runs' results, which lie end to end, plus alpha A^H B for a few last rows.
/// A block takes `entries` of C's, and its threads share each one's terms.
template <class S>
__global__ void __launch_bounds__(summing_threads)
    add_up_runs(const S* results, Index runs, S alpha, Block<const S> a, Block<const S> b,
                Block<S> c, int entries) {
    __shared__ S shares[summing_threads];
    const int thread = int(threadIdx.x);
    const int sharers = summing_threads / entries;
    const Index size = c.rows * c.cols;
    const Index entry = Index{blockIdx.x} * entries + thread % entries;
    const Index row = entry % c.rows;
    const Index col = entry / c.rows;
    KahanSum<S> own;
    if (entry < size) {
#pragma unroll 8
        for (Index run = thread / entries; run < runs; run += sharers)
            own.add(results[run * size + entry]);
#pragma unroll 4
        for (Index k = thread / entries; k < a.rows; k += sharers)
            own.add(alpha * (conjugated(a(k, row)) * b(k, col)));
    }
    shares[thread] = own.sum;
    for (int half = summing_threads / 2; half >= entries; half /= 2) {
        __syncthreads();
        if (thread < half) shares[thread] = shares[thread] + shares[thread + half];
    }
    if (thread < entries && entry < size) c(row, col) = shares[thread];
}

}  // namespace

template <class T>
void InnerProducts<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<const T> b,
                            Block<T> c) const {
    const auto runs_from = [&](Index first, Index rows, Block<T> results) {
        return cublas::GemmCall<T, T>(product(first == 0 ? 0 : 1),
                                      a.row_range(first, rows).transposed(),
                                      b.row_range(first, rows), results);
    };
    const Index longest = rows_in_a_run(c);
    const Index size = c.rows * c.cols;
    // As many runs go at once as there is room for. A C that leaves room for few fills the GPU
    // alone.
    const Index room = Index((gpu::usual_scratch - spared_scratch) / sizeof(T)) / size;
    if (a.rows <= longest || room < 4) {
        for (Index first = 0; first < a.rows; first += longest)
            runs_from(first, std::min(longest, a.rows - first), c).once(stream);
        return;
    }
    const Index runs = std::min(room, ceil_div(a.rows, longest));
    const Block<T> results{static_cast<T*>(stream.scratch(runs * size * sizeof(T))), c.rows, c.cols,
                           c.rows};
    constexpr Index aligned = 16 / sizeof(T);  // cuBLAS's fastest kernels need that of each run
    Index first = 0;
    while (a.rows - first >= runs * aligned) {
        const Index rows = std::min(longest, (a.rows - first) / runs / aligned * aligned);
        runs_from(first, rows, results).strided(stream, runs, rows, rows * b.row_stride(), size);
        first += runs * rows;
    }
    constexpr Index terms_for_a_thread = 16;
    const Index sharers = std::clamp<Index>(runs / terms_for_a_thread, 1, summing_threads);
    const int entries = summing_threads / int(std::bit_floor(std::size_t(sharers)));
    launch(stream, add_up_runs<Native<T>>, {ceil_div(size, entries), summing_threads},
           on_device(results).data, runs, scalar_on_device(alpha),
           on_device(a.row_range(first, a.rows - first)),
           on_device(b.row_range(first, b.rows - first)), on_device(c), entries);
}

INLAY_INSTANTIATE(InnerProducts);

}  // namespace inlay::codelets
