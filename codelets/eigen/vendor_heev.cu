#include "codelets/eigen/vendor_heev.hpp"
#include "codelets/vendor/cusolver.hpp"
#include "codelets/vendor/heev_guard.cuh"

namespace inlay::kernel {
namespace {

template <class S, class R>
__global__ void enlarge_for_heevd(Block<S> a, bool dithers) {
    for_each_entry(a, [&](Index row, Index col) {
        auto bits = unsigned(row * a.rows + col + 1) * 0x9e3779b1U;
        bits = (bits ^ bits >> 15) * 0x85ebca6bU;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
        const R noise = R(int(bits)) * R(0x1p-31) * HeevGuard<R>::epsilon;
        if (row < col) return;
        a(row, col) =
            HeevGuard<R>::enlarged(dithers ? a(row, col) + S(noise) : a(row, col), row == col);
    });
}

/// A warp has each value, and its vector if there are any.
template <class S, class R>
__global__ void check_heevd(Block<S> z, bool vectors, R* values) {
    const Index col = global_thread() / warp_size;
    if (col >= z.cols) return;
    if (lane_id() == 0) values[col] /= HeevGuard<R>::enlargement;
    if (vectors && !HeevGuard<R>::has_unit_norm(z.sub(0, col, z.rows, 1)))
        *reinterpret_cast<int*>(values + z.cols) = int(col + 1);
}

}  // namespace
}  // namespace inlay::kernel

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
    using S = kernel::Native<T>;
    kernel::launch(stream, kernel::enlarge_for_heevd<S, Real<T>>, kernel::over_entries(a),
                   kernel::on_device(a), dithers);
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    call(INLAY_CUSOLVER(cusolverDnXsyevd_bufferSize), &on_device, &on_host);
    std::vector<std::byte> host_work(on_host);
    const bool fits = on_device <= work.rows * work.cols * sizeof(T);
    call(INLAY_CUSOLVER(cusolverDnXsyevd), fits ? work.data : stream.scratch(on_device), on_device,
         host_work.data(), on_host, reinterpret_cast<int*>(&values(a.rows, 0)));
    kernel::launch(stream, kernel::check_heevd<S, Real<T>>,
                   {ceil_div(a.cols * kernel::warp_size, kernel::Launch{}.threads)},
                   kernel::on_device(a), vectors, values.data);
    if (on_host > 0) gpu::wait_for(stream);
}

INLAY_INSTANTIATE(VendorHeev);

}  // namespace inlay::codelets
