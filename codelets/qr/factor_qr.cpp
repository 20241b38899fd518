#include "codelets/qr/factor_qr.hpp"

#include <vector>

#include "codelets/qr/tall_qr.hpp"

namespace inlay::codelets {

template <class T>
void FactorQr<T>::cpu(Block<T> a, Block<T> r, Block<T> t) const {
    const TallQrRoom room{std::min<Index>(32, a.cols), std::min<Index>(2048, a.rows)};
    std::vector<T> entries(room.on_host() + room.on_device());
    TallQr(OnCore{}, room, entries.data(), entries.data() + room.on_host())
        .factor(a, r, t, needs_t);
}

INLAY_INSTANTIATE(FactorQr);

}  // namespace inlay::codelets
