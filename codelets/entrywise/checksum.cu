#include "codelets/entrywise/checksum.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

__global__ void add_checksum(Block<const double> stored, unsigned long long* sum) {
    unsigned long long own = 0;
    for_each_entry(stored, [&](Index row, Index col) {
        own += checksum_part(__double_as_longlong(stored(row, col)), col * stored.rows + row);
    });
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
        own += __shfl_down_sync(all_lanes, own, distance);
    if (lane_id() == 0) atomicAdd(sum, own);
}

}  // namespace

void Checksum::cuda(gpu::Stream& stream, Block<const double> tile, Block<std::uint64_t> sum) const {
    zero(stream, sum.data, sizeof(std::uint64_t));
    launch(stream, add_checksum, over_entries(tile), tile.row_major ? tile.transposed() : tile,
           reinterpret_cast<unsigned long long*>(sum.data));
}

}  // namespace inlay::codelets
