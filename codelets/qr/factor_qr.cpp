#include "codelets/qr/factor_qr.hpp"

#include <vector>

#include "codelets/qr/tall_qr.hpp"
#include "codelets/vendor/blas.hpp"

namespace inlay::codelets {
namespace {

template <class T>
struct QrOnCore : OnCore {
    void wait() const {}
    [[nodiscard]] Real<T> norm(Block<T> column) const { return blas::nrm2<T>(column); }
};

}  // namespace

template <class T>
void FactorQr<T>::cpu(Block<T> a, Block<T> r, Block<T> t) const {
    const TallQrRoom room{std::min<Index>(32, a.cols), std::min<Index>(2048, a.rows)};
    std::vector<T> entries(room.on_host() + room.on_device());
    const QrOnCore<T> core;
    TallQr(core, room, entries.data(), entries.data() + room.on_host()).factor(a, r, t);
}

INLAY_INSTANTIATE(FactorQr);

}  // namespace inlay::codelets
