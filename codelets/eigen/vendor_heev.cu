#include "codelets/eigen/vendor_heev.hpp"
#include "codelets/vendor/cusolver.hpp"

namespace inlay::codelets {

template <class T>
void VendorHeev<T>::cuda(gpu::Stream& stream, Block<T> a, Block<Real<T>> values,
                         Block<T> work) const {
    const auto call = [&](auto routine, auto... rest) {
        constexpr cudaDataType type = cublas::data_type<T>;
        cusolver::check(routine(cusolver::handle_of(stream), nullptr,
                                vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
                                CUBLAS_FILL_MODE_LOWER, a.rows, type, a.data, a.ld,
                                cublas::data_type<Real<T>>, values.data, type, rest...));
    };
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    call(INLAY_CUSOLVER(cusolverDnXsyevd_bufferSize), &on_device, &on_host);
    std::vector<std::byte> host_work(on_host);
    const bool fits = on_device <= work.rows * work.cols * sizeof(T);
    call(INLAY_CUSOLVER(cusolverDnXsyevd), fits ? work.data : stream.scratch(on_device), on_device,
         host_work.data(), on_host, reinterpret_cast<int*>(&values(a.rows, 0)));
    if (on_host > 0) gpu::wait_for(stream);
}

INLAY_INSTANTIATE(VendorHeev);

}  // namespace inlay::codelets
