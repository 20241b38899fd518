#pragma once

#include "codelets/stacks/team.hpp"

namespace inlay::codelets {

/// From LU's factors. If `product` is empty, the sign and the logarithm of the modulus are found.
template <class T>
struct DeterminantItems {
    void cpu(BatchWorker on, Items<const T> lu, Items<const Index> pivots, Items<Wide<T>> product,
             Items<T> sign, Items<Real<T>> logarithm) const;
    void cuda(BatchWorker on, Items<const T> lu, Items<const Index> pivots, Items<Wide<T>> product,
              Items<T> sign, Items<Real<T>> logarithm) const;
};

namespace stacks {

template <class S, class W, class R>
struct Determinant {
    Items<const S> lu;
    Items<const Index> pivots;
    Items<W> product;
    Items<S> sign;
    Items<R> logarithm;

    /// Moves a power of two to the exponent, where a product of two such numbers could overflow.
    INLAY_HOST_DEVICE static Parts<double> in_range(Parts<double> z, int& exponent) {
        const double size = std::abs(z.re) + std::abs(z.im);
        if ((size > 0x1p-250 && size < 0x1p250) || !std::isfinite(size)) return z;
        int shift = 0;
        std::frexp(size, &shift);
        exponent += shift;
        return {std::ldexp(z.re, -shift), std::ldexp(z.im, -shift)};
    }

    template <class Team>
    INLAY_HOST_DEVICE void operator()(const Team& /*team*/, Index item) const {
        constexpr bool is_real = std::is_same_v<S, R>;
        const Block<const S> factors = lu[item];
        const Index* const rows = pivots[item].data;
        Parts<double> z{1, 0};
        int exponent = 0;
        for (Index i = 0; i < factors.rows; ++i) {
            const S entry = factors(i, i);
            const auto [re, im] =
                in_range(parts_of(rows[i] == i + 1 ? entry : S(0) - entry), exponent);
            z = is_real ? Parts<double>{z.re * re, 0}
                        : Parts<double>{z.re * re - z.im * im, z.re * im + z.im * re};
            z = in_range(z, exponent);
        }
        const double size = is_real ? std::abs(z.re) : std::sqrt(z.re * z.re + z.im * z.im);
        if (size == 0) z = {0, 0};
        if (!product.empty()) {
            *product[item].data =
                from_parts<W>({std::ldexp(z.re, exponent), std::ldexp(z.im, exponent)});
            return;
        }
        constexpr double log_of_two = 0.6931471805599453;
        *sign[item].data = from_parts<S>(size == 0 ? z : Parts<double>{z.re / size, z.im / size});
        *logarithm[item].data = R(std::log(size) + exponent * log_of_two);
    }
};

}  // namespace stacks
}  // namespace inlay::codelets
