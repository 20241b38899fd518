#include "codelets/blas/trsm.hpp"
#include "codelets/lu/solve_by_inverse.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/vendor/cublas.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

template <class S>
__global__ void set_identity(Block<S> a) {
    for_each_entry(a, [&](Index row, Index col) { a(row, col) = S(row == col ? 1 : 0); });
}

template <class S>
__global__ void mark_if_large(Block<S> inverse, S* mark) {
    for_each_entry(inverse, [&](Index row, Index col) {
        if (!(modulus(inverse(row, col)) <= largest_safe_inverse_entry)) *mark = S(1);
    });
}

}  // namespace

template <class T>
void InvertUnitLower<T>::cuda(gpu::Stream& stream, Block<const T> lower, Block<T> inverse) const {
    const Index n = lower.rows;
    const Block<T> square = inverse.sub(0, 0, n, n);
    launch(stream, set_identity<Native<T>>, over_entries(inverse), on_device(inverse));
    Trsm<T>{Triangle::lower, Diagonal::unit, math}.cuda(stream, lower, square);
    launch(stream, mark_if_large<Native<T>>, over_entries(square), on_device(square),
           &on_device(inverse)(0, n));
}

template <class T>
void SwapAndSolve<T>::cuda(gpu::Stream& stream, Block<const int> pivots, Block<const T> lower,
                           Block<const T> inverse, Block<T> tile) const {
    const Index n = lower.rows;
    const Block<T> lifted = SwapRows<T>::cuda_into_scratch(stream, pivots, tile);
    // Bands of rows skip most of the inverse's zeros.
    const Index band = n <= 1024 && math == Math::exact ? 512 : 1024;
    for (Index first = 0; first < n; first += band) {
        const Index last = std::min(n, first + band);
        cublas::gemm(stream, T(1), inverse.sub(first, 0, last - first, last),
                     lifted.row_range(0, last), T(0), tile.row_range(first, last - first), math);
    }
    Trsm<T>{Triangle::lower, Diagonal::unit}.cuda_if(stream, &inverse(0, n), lower, lifted,
                                                     tile.row_range(0, n));
}

INLAY_INSTANTIATE(InvertUnitLower);
INLAY_INSTANTIATE(SwapAndSolve);

}  // namespace inlay::codelets
