#pragma once
// Division by a pivot, for cores and GPUs, from subnormal pivots up to the largest numbers.

#include <cfloat>
#include <cmath>
#include <complex>

#include "inlay/codelet.hpp"

namespace inlay::codelets {

template <class R>
constexpr R smallest_normal = sizeof(R) == sizeof(float) ? R(FLT_MIN) : R(DBL_MIN);

/// Whether multiplying by the reciprocal is as good as dividing by a number of this magnitude.
/// Outside this range the reciprocal overflows, or loses digits as a subnormal number.
template <class R>
INLAY_HOST_DEVICE bool has_reciprocal(R magnitude) {
    return magnitude >= smallest_normal<R> && magnitude <= R(0.25) / smallest_normal<R>;
}

template <class R>
struct Parts {
    R re;
    R im;
};

/// Smith's division, which does not square the divisor's parts. It is right where the divisor has a
/// reciprocal.
template <class R>
INLAY_HOST_DEVICE Parts<R> smith_quotient(Parts<R> a, Parts<R> b) {
    if (std::abs(b.re) >= std::abs(b.im)) {
        const R ratio = b.im / b.re;
        const R divisor = b.re + b.im * ratio;
        return {(a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor};
    }
    const R ratio = b.re / b.im;
    const R divisor = b.re * ratio + b.im;
    return {(a.re * ratio + a.im) / divisor, (a.im * ratio - a.re) / divisor};
}

/// The same for any numbers. Powers of two bring both near 1, where no sum overflows or underflows.
template <class R>
INLAY_HOST_DEVICE Parts<R> scaled_quotient(Parts<R> a, Parts<R> b) {
    const auto normalize = [](Parts<R>& z) {
        int exponent = 0;
        if (const R larger = std::fmax(std::abs(z.re), std::abs(z.im)); std::isfinite(larger))
            std::frexp(larger, &exponent);
        z = {std::ldexp(z.re, -exponent), std::ldexp(z.im, -exponent)};
        return exponent;
    };
    const int exponent = normalize(a) - normalize(b);
    const Parts<R> near_one = smith_quotient(a, b);
    return {std::ldexp(near_one.re, exponent), std::ldexp(near_one.im, exponent)};
}

template <class R>
R quotient(R a, R b) {
    return a / b;
}
template <class R>
std::complex<R> quotient(std::complex<R> a, std::complex<R> b) {
    const auto [re, im] = scaled_quotient<R>({a.real(), a.imag()}, {b.real(), b.imag()});
    return {re, im};
}

}  // namespace inlay::codelets
