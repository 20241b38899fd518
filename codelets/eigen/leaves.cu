#include "codelets/eigen/leaves.hpp"
#include "codelets/vendor/host_copy.hpp"

namespace inlay::codelets {

void SolveLeaves::cuda(gpu::Stream& stream, Block<double> found) const {
    HostCopy<double> copy(stream, found);
    cpu(copy.block());
    copy.store();
}

template <class R>
void ApplyLeaves<R>::cuda(gpu::Stream& stream, Block<const R> vectors, Block<const R> x,
                          Block<R> z) const {
    multiply(OnStream{stream}, vectors, x, z);
}

template struct ApplyLeaves<float>;
template struct ApplyLeaves<double>;

}  // namespace inlay::codelets
