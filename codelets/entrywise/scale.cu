#include "codelets/entrywise/scale.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

template <class S, class C>
__global__ void scale_entries(Block<S> a, C factor, bool clear) {
    for_each_entry(
        a, [&](Index row, Index col) { a(row, col) = S(clear ? C(0) : C(a(row, col)) * factor); });
}

}  // namespace

template <class T>
void Scale<T>::cuda(gpu::Stream& stream, Block<T> a) const {
    launch(stream, scale_entries<Native<T>, Native<Compute<T>>>, over_entries(a), on_device(a),
           scalar_on_device(factor), factor == Compute<T>(0));
}

INLAY_INSTANTIATE_WITH_NARROW(Scale);

}  // namespace inlay::codelets
