#include "codelets/qr/factor_qr.hpp"
#include "codelets/qr/tall_qr.hpp"
#include "codelets/vendor/cublas.hpp"

namespace inlay::codelets {
namespace {

template <class T>
struct QrOnStream : OnStream {
    void wait() const { gpu::check(cudaStreamSynchronize(stream.handle()), "factoring a panel"); }
    [[nodiscard]] Real<T> norm(Block<T> column) const {
        Real<T> found = 0;
        gpu::check(form_for<T>(cublasSnrm2, cublasDnrm2, cublasScnrm2, cublasDznrm2)(
                       stream.cublas(), narrow(column.rows), cublas::entries(column), 1, &found),
                   "cuBLAS NRM2");
        return found;
    }
};

}  // namespace

// A wide leaf takes fewer passes over the panel, and keeps the GPU waiting longer for the host.
template <class T>
void FactorQr<T>::cuda(gpu::Stream& stream, Block<T> a, Block<T> r, Block<T> t) const {
    const Index width = getenv("QL") ? atoi(getenv("QL")) : a.rows > 100'000 ? 128 : 64;
    const TallQrRoom room{width, Index(gpu::Stream::usual_scratch / sizeof(T)) / width - width};
    const QrOnStream<T> device{{stream}};
    TallQr(device, room, static_cast<T*>(stream.mapped(room.on_host() * sizeof(T))),
           static_cast<T*>(stream.scratch(room.on_device() * sizeof(T))))
        .factor(a, r, t);
}

INLAY_INSTANTIATE(FactorQr);

}  // namespace inlay::codelets
