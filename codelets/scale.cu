#include "codelets/scale.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

template <class S>
__global__ void scale_entries(Block<S> a, S factor, bool clear) {
    for_each_entry(
        a, [&](Index row, Index col) { a(row, col) = clear ? S(0) : a(row, col) * factor; });
}

}  // namespace

template <class T>
void Scale<T>::cuda(gpu::Stream& stream, Block<T> a) const {
    launch(stream, scale_entries<Scalar<T>>, over_entries(a), on_device(a),
           scalar_on_device(factor), factor == T(0));
}

INLAY_INSTANTIATE(Scale);

}  // namespace inlay::codelets
