#include "codelets/eigen/leaves.hpp"

namespace inlay::codelets {

void SolveLeaves::cuda(gpu::Stream& stream, Block<double> found) const {
    std::vector<double> entries(found.rows * found.cols);
    cpu({entries.data(), found.rows, found.cols, found.rows});
    const std::size_t column = found.rows * sizeof(double);
    gpu::copy_lines(stream, found.data, found.ld * sizeof(double), entries.data(), column, column,
                    found.cols);
    gpu::wait_for(stream);
}

template <class R>
void ApplyLeaves<R>::cuda(gpu::Stream& stream, Block<const R> vectors, Block<const R> x,
                          Block<R> z) const {
    multiply(OnStream{stream}, vectors, x, z);
}

template struct ApplyLeaves<float>;
template struct ApplyLeaves<double>;

}  // namespace inlay::codelets
