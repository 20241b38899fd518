#include "codelets/entrywise/copy.hpp"
#include "codelets/svd/polar_svd.hpp"
#include "codelets/vendor/cusolver.hpp"
#include "codelets/vendor/host_copy.hpp"

namespace inlay::codelets {

template <class T>
void PolarSvd<T>::cuda(gpu::Stream& stream, Block<const T> a, Block<Real<T>> values, Block<T> u,
                       Block<T> v, Block<T> work) const {
    // The workspace has A's copy, then a column for the info, and then cuSOLVER's own.
    const Block<T> lost = work.sub(0, 0, a.rows, a.cols);
    const Block<int> info{reinterpret_cast<int*>(&work(0, a.cols)), 1, 1, 1};
    const Index taken = round_up((a.cols + 1) * work.ld, 256);
    Copy<T>::all_of({a.rows, a.cols}).cuda(stream, a, lost);
    const auto call = [&](auto routine, auto... rest) {
        constexpr cudaDataType type = cublas::data_type<T>;
        const int thin = u.cols == a.cols ? 1 : 0;
        return routine(cusolver::handle_of(stream), nullptr, CUSOLVER_EIG_MODE_VECTOR, thin, a.rows,
                       a.cols, type, lost.data, lost.ld, cublas::data_type<Real<T>>, values.data,
                       type, u.data, u.ld, type, v.data, v.ld, type, rest...);
    };
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    cusolver::check(call(INLAY_CUSOLVER(cusolverDnXgesvdp_bufferSize), &on_device, &on_host));
    std::vector<std::byte> host_work(on_host);
    const bool fits = taken * sizeof(T) + on_device <= work.rows * work.cols * sizeof(T);
    double perturbation = 0;
    const cusolverStatus_t status = call(
        INLAY_CUSOLVER(cusolverDnXgesvdp), fits ? work.data + taken : stream.scratch(on_device),
        on_device, host_work.data(), on_host, info.data, &perturbation);
    // It fails so on some singular triangles. A fault of the GPU's would show in the next copy.
    if (status != CUSOLVER_STATUS_EXECUTION_FAILED) cusolver::check(status);
    HostCopy<int> found(stream, info);
    found.load();
    if (status == CUSOLVER_STATUS_SUCCESS && found.block()(0, 0) == 0 && perturbation == 0) return;
    // All ones are a NaN.
    gpu::check(cudaMemsetAsync(values.data, 0xff, values.rows * sizeof(Real<T>), stream.handle()),
               "marking cuSOLVER's failure");
}

INLAY_INSTANTIATE(PolarSvd);

}  // namespace inlay::codelets
