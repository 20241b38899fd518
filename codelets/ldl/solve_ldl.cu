#include "codelets/base/runner.hpp"
#include "codelets/ldl/substitution.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace ldl {
namespace {

template <class Work>
__global__ void on_each_entry(Block<char> entries, Work work) {
    kernel::for_each_entry(entries, work);
}

struct EachOnStream {
    gpu::Stream& stream;

    template <class Work>
    void operator()(Index rows, Index cols, const Work& work) const {
        const Block<char> entries{nullptr, rows, cols};
        kernel::launch(stream, on_each_entry<Work>, kernel::over_entries(entries), entries, work);
    }
};

}  // namespace
}  // namespace ldl

template <class T>
void OrderLdlRows<T>::cuda(gpu::Stream& stream, Block<const T> factors, Block<T> moved) const {
    ldl::EachOnStream{stream}(
        factors.cols, 2,
        ldl::OrderRow<kernel::Native<T>>{stream.upload(pivots->columns),
                                         pivots->triangle == Triangle::lower ? 1 : -1,
                                         kernel::on_device(factors), kernel::on_device(moved)});
}

template <class T>
void SolveLdl<T>::cuda(gpu::Stream& stream, Block<const T> factors, Block<const T> moved,
                       Block<T> b, Block<T> work) const {
    ldl::substitute<kernel::Native<T>>(*this, OnStream{stream}, ldl::EachOnStream{stream},
                                       stream.upload(pivots->columns), factors, moved, b, work);
}

INLAY_INSTANTIATE(OrderLdlRows);
INLAY_INSTANTIATE(SolveLdl);

}  // namespace inlay::codelets
