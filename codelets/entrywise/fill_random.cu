#include "codelets/entrywise/fill_random.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

template <class S, bool IsComplex>
__global__ void draw(Block<S> tile, RandomField field, const Index* positions, int digits) {
    for_each_entry(tile, [&](Index row, Index col) {
        const RandomField::Numbers numbers =
            field.at(positions[row], positions[tile.rows + col], digits);
        if constexpr (IsComplex) {
            round_into(tile(row, col), Pair<double>(numbers.first, numbers.second));
        } else {
            round_into(tile(row, col), numbers.first);
        }
    });
}

}  // namespace

template <class T>
void FillRandom<T>::cuda(gpu::Stream& stream, Block<T> tile) const {
    launch(stream, draw<Native<T>, is_complex<T>>, over_entries(tile), on_device(tile), field,
           stream.upload(positions()), digits);
}

INLAY_INSTANTIATE_WITH_NARROW(FillRandom);

}  // namespace inlay::codelets
