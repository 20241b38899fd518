#include "codelets/qr/factor_qr.hpp"
#include "codelets/qr/tall_qr.hpp"
#include "runtime/gpu/cuda_stream.hpp"

namespace inlay::codelets {

// A wide leaf takes fewer passes over the panel, and keeps the GPU waiting longer for the host.
template <class T>
void FactorQr<T>::cuda(gpu::Stream& stream, Block<T> a, Block<T> r, Block<T> t) const {
    const Index width = a.rows > 500'000 ? 128 : 64;
    const TallQrRoom room{width, Index(gpu::usual_scratch / sizeof(T)) / width - width};
    TallQr(OnStream{stream}, room, static_cast<T*>(stream.mapped(room.on_host() * sizeof(T))),
           static_cast<T*>(stream.scratch(room.on_device() * sizeof(T))))
        .factor(a, r, t);
}

INLAY_INSTANTIATE(FactorQr);

}  // namespace inlay::codelets
