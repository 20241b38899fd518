#include "codelets/svd/vendor_svd.hpp"
#include "codelets/vendor/host_copy.hpp"

namespace inlay::codelets {

template <class T>
void VendorSvd<T>::cuda(gpu::Stream& stream, Block<T> a, Block<Real<T>> values, Block<T> u,
                        Block<T> vh) const {
    HostCopy<T> of_a(stream, a);
    HostCopy<Real<T>> of_values(stream, values);
    HostCopy<T> of_u(stream, u);
    HostCopy<T> of_vh(stream, vh);
    of_a.load();
    cpu(of_a.block(), of_values.block(), of_u.block(), of_vh.block());
    of_values.store();
    of_u.store();
    of_vh.store();
}

INLAY_INSTANTIATE(VendorSvd);

}  // namespace inlay::codelets
