#include "codelets/entrywise/convert.hpp"

namespace inlay::codelets {

template <class From, class To>
void Convert<From, To>::cpu(Block<const From> from, Block<To> to) const {
    if (to.row_major) return cpu(from.transposed(), to.transposed());
    const Index step = from.rows == 1 ? 0 : from.row_stride();
    for (Index col = 0; col < to.cols; ++col) {
        const From* source = &from(0, from.cols == 1 ? 0 : col);
        To* target = &to(0, col);
        for (Index row = 0; row < to.rows; ++row) {
            const auto value = Wide<To>(source[row * step]);
            target[row] = To(factor == 1.0 ? value : factor * value);
        }
    }
}

#define INSTANTIATE(From, To) template struct Convert<From, To>;
INLAY_FOR_EACH_CONVERSION(INSTANTIATE)
INSTANTIATE(float, std::complex<float>)
INSTANTIATE(double, std::complex<double>)
#undef INSTANTIATE

}  // namespace inlay::codelets
