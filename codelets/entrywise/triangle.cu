#include "codelets/entrywise/triangle.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

template <class S>
struct Factor {
    S value;
    bool is_zero;
    bool is_one;

    __device__ S times(const S& entry, bool real) const {
        if (is_zero) return S(0);
        const S used = real ? S(real_part(entry)) : entry;
        return is_one ? used : value * used;
    }
};

template <class S>
__global__ void add_to_triangle(Block<const S> a, Block<S> b, bool lower, OnDiagonal diagonal,
                                Factor<S> alpha, Factor<S> beta, bool conjugate) {
    for_each_entry(b, [&](Index row, Index col) {
        if (row == col ? diagonal == OnDiagonal::unchanged : (row > col) != lower) return;
        const bool real = row == col && diagonal == OnDiagonal::real_parts;
        S sum = alpha.times(a(row, col), real);
        if (conjugate) sum = conjugated(sum);
        if (!beta.is_zero) sum = sum + beta.times(b(row, col), real);
        b(row, col) = row == col && diagonal == OnDiagonal::ones ? S(1) : sum;
    });
}

template <class S>
__global__ void copy_diagonal(Block<const S> square, Block<S> column, Index below) {
    for_each_entry(column, [&](Index i, Index down) {
        column(i, down) = down <= below && i + down < square.rows ? square(i + down, i) : S(0);
    });
}

}  // namespace

template <class T>
void AddTriangle<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<T> b) const {
    const auto factor = [](T value) {
        return Factor<Native<T>>{scalar_on_device(value), value == T(0), value == T(1)};
    };
    launch(stream, add_to_triangle<Native<T>>, over_entries(b), on_device(a), on_device(b),
           triangle == Triangle::lower, diagonal, factor(alpha), factor(beta), conjugate);
}

template <class T>
void CopyDiagonal<T>::cuda(gpu::Stream& stream, Block<const T> square, Block<T> column) const {
    launch(stream, copy_diagonal<Native<T>>, over_entries(column), on_device(square),
           on_device(column), below);
}

INLAY_INSTANTIATE(AddTriangle);
INLAY_INSTANTIATE(CopyDiagonal);

}  // namespace inlay::codelets
