#include "codelets/entrywise/convert.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

template <class From, class To, class Factor>
__global__ void convert_entries(Block<const From> from, Block<To> to, Factor factor, bool scaled) {
    for_each_entry(to, [&](Index row, Index col) {
        const Factor value(widened(from(from.rows == 1 ? 0 : row, from.cols == 1 ? 0 : col)));
        round_into(to(row, col), scaled ? factor * value : value);
    });
}

}  // namespace

template <class From, class To>
void Convert<From, To>::cuda(gpu::Stream& stream, Block<const From> from, Block<To> to) const {
    launch(stream, convert_entries<Native<From>, Native<To>, Native<Wide<To>>>, over_entries(to),
           on_device(from), on_device(to), scalar_on_device(factor), factor != 1.0);
}

#define INSTANTIATE(From, To) template struct Convert<From, To>;
INLAY_FOR_EACH_CONVERSION(INSTANTIATE)
INSTANTIATE(float, std::complex<float>)
INSTANTIATE(double, std::complex<double>)
#undef INSTANTIATE

}  // namespace inlay::codelets
