#include <cusolverDn.h>
#include <dlfcn.h>

#include "codelets/eigen/vendor_heev.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {
namespace {

/// The library is large, and no other task needs it, so it is loaded at its first use.
void* cusolver_symbol(const char* name) {
    static const std::string file = "libcusolver.so." + std::to_string(CUSOLVER_VER_MAJOR);
    static void* const library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NODELETE);
    void* const symbol = library == nullptr ? nullptr : dlsym(library, name);
    if (symbol == nullptr) throw Error(Fault::device, "cannot load " + (name + (" from " + file)));
    return symbol;
}
#define INLAY_CUSOLVER(name) reinterpret_cast<decltype(&(name))>(cusolver_symbol(#name))

void check_cusolver(cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS)
        throw Error(Fault::device, "cuSOLVER gave status " + std::to_string(int(status)));
}

cusolverDnHandle_t cusolver_of(gpu::Stream& stream) {
    if (!stream.cusolver) {
        cusolverDnHandle_t handle = nullptr;
        check_cusolver(INLAY_CUSOLVER(cusolverDnCreate)(&handle));
        stream.cusolver.reset(handle, INLAY_CUSOLVER(cusolverDnDestroy));
        check_cusolver(INLAY_CUSOLVER(cusolverDnSetStream)(handle, stream.handle()));
    }
    return static_cast<cusolverDnHandle_t>(stream.cusolver.get());
}

}  // namespace

template <class T>
void VendorHeev<T>::cuda(gpu::Stream& stream, Block<T> a, Block<Real<T>> values,
                         Block<T> work) const {
    const auto call = [&](auto routine, auto... rest) {
        constexpr cudaDataType type = cublas::data_type<T>;
        check_cusolver(routine(cusolver_of(stream), nullptr,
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
