#include "codelets/entrywise/scale_rows.hpp"

#include <algorithm>

namespace inlay::codelets {

template <class From, class To>
void ScaleRows<From, To>::cpu(Block<const double> scales, Block<const From> from,
                              Block<To> to) const {
    constexpr Index band = 64;  // its lines stay in cache where the layouts differ
    for (Index first = 0; first < to.rows; first += band) {
        to.row_range(first, std::min(band, to.rows - first)).for_each([&](Index i, Index col) {
            to(first + i, col) = To(scales(first + i, 0) * Wide<From>(from(first + i, col)));
        });
    }
}

INLAY_INSTANTIATE(ScaleRows);
template struct ScaleRows<double, double>;
template struct ScaleRows<std::complex<double>, std::complex<double>>;

}  // namespace inlay::codelets
