#include "codelets/blas/trsm.hpp"
#include "codelets/blas/trsm_by_bands.cuh"
#include "codelets/blas/trsv.cuh"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {

using namespace kernel;

template <class T>
void Trsm<T>::cuda_if(gpu::Stream& stream, const T* needed, Block<const T> a, Block<const T> source,
                      Block<T> b) const {
    using S = Native<T>;
    const bool upper = triangle == Triangle::upper;
    const bands::System<S> system{bands::Strided<const S>::of(on_device(a), upper, upper),
                                  bands::Strided<const S>::of(on_device(source), upper, false),
                                  bands::Strided<S>::of(on_device(b), upper, false),
                                  narrow(a.rows),
                                  b.cols,
                                  diagonal == Diagonal::unit};
    constexpr int fewest_cols = 8;
    const bool wide = b.cols > Index{2} * fewest_cols * stream.multiprocessors();
    const int warps = int(std::min<Index>(bands::most_warps<S>, ceil_div(a.rows, side)));
    launch(stream, wide ? bands::solve<S, bands::most_cols<S>> : bands::solve<S, fewest_cols>,
           {ceil_div(b.cols, wide ? bands::most_cols<S> : fewest_cols), warps * warp_size,
            warps * sizeof(bands::Square<S>)},
           system, reinterpret_cast<const S*>(needed));
}

template <class T>
void Trsm<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<T> b) const {
    using S = Native<T>;
    constexpr Index one_round = bands::most_warps<S> * side;
    if (b.cols <= few_columns && a.rows > one_round) {
        const std::size_t bytes = (a.rows * b.cols + 1) * sizeof(T);
        auto* const posted = static_cast<S*>(stream.scratch(bytes));
        gpu::check(cudaMemsetAsync(posted, 0xff, bytes, stream.handle()), "clearing GPU memory");
        return launch(stream, trsv::solve<S>,
                      {ceil_div(a.rows, warp_size) * b.cols, trsv::warps * warp_size}, on_device(a),
                      on_device(b), trsv::Order{narrow(a.rows), triangle == Triangle::upper},
                      diagonal == Diagonal::unit, posted);
    }
    // Where the blocks come in several waves, it pays to leave more of the flops to GEMM.
    const bool crowded = b.cols > Index{side} * stream.multiprocessors();
    solve_by_halves(
        triangle, crowded ? 4 * side : one_round, a, b,
        [&](Block<const T> small, Block<T> rhs) { cuda_if(stream, nullptr, small, rhs, rhs); },
        [&](Block<const T> off, Block<const T> x, Block<T> rhs) {
            cublas::gemm(stream, T(-1), off, x, T(1), rhs, math);
        });
}

INLAY_INSTANTIATE(Trsm);

}  // namespace inlay::codelets
