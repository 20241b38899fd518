#include "codelets/entrywise/densify.hpp"
#include "codelets/entrywise/scale.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

template <class S>
__global__ void place_entries(Block<S> tile, const SparseEntry<S>* entries, Index count) {
    const Index i = global_thread();
    if (i < count) tile(entries[i].row, entries[i].col) = entries[i].value;
}

}  // namespace

template <class T>
void Densify<T>::cuda(gpu::Stream& stream, Block<T> tile) const {
    Scale<T>{0}.cuda(stream, tile);
    if (entries->empty()) return;
    const Index count = std::ssize(*entries);
    launch(stream, place_entries<Native<T>>, {ceil_div(count, Launch{}.threads)}, on_device(tile),
           reinterpret_cast<const SparseEntry<Native<T>>*>(stream.upload(*entries)), count);
}

INLAY_INSTANTIATE(Densify);

}  // namespace inlay::codelets
