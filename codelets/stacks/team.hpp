#pragma once
// Work on one item is written once, for a team: a core alone, or some of a warp's lanes. S is a
// scalar as that worker knows it.

#include "codelets/batched/items.hpp"
#include "codelets/ldl/bunch_kaufman.hpp"

namespace inlay::codelets::stacks {

using ldl::abs1;
using ldl::conjugated;
using ldl::Divisor;
using ldl::Largest;
using ldl::Mirror;
using ldl::real_part;

// A kernel's complex numbers bring their own forms of these.

template <class R>
INLAY_HOST_DEVICE R minus_product(R a, R b, R c) {
    return a - b * c;
}
template <class R>
std::complex<R> minus_product(std::complex<R> a, std::complex<R> b, std::complex<R> c) {
    return {a.real() - b.real() * c.real() + b.imag() * c.imag(),
            a.imag() - b.real() * c.imag() - b.imag() * c.real()};
}
template <class R>
INLAY_HOST_DEVICE Parts<double> parts_of(R value) {
    return {value, 0};
}
template <class R>
Parts<double> parts_of(std::complex<R> value) {
    return {value.real(), value.imag()};
}
template <class R>
INLAY_HOST_DEVICE double modulus(R value) {
    return std::abs(value);
}
template <class R>
double modulus(std::complex<R> value) {
    if constexpr (sizeof(R) == sizeof(double)) return std::abs(value);
    return std::sqrt(std::norm(std::complex<double>(value)));
}

template <class S>
INLAY_HOST_DEVICE S from_parts(Parts<double> parts) {
    using R = decltype(real_part(S()));
    if constexpr (std::is_same_v<S, R>) {
        return R(parts.re);
    } else {
        return S(R(parts.re), R(parts.im));
    }
}

struct Alone {
    static constexpr int rank = 0;
    static constexpr int size = 1;

    static void meet() {}
    template <class S>
    static S sum(S own) {
        return own;
    }
    static Largest best(Largest own) { return own; }
};

/// Calls `work(team, unit)` for each.
template <class Work>
void on_this_core(Index units, const Work& work) {
    for (Index unit = 0; unit < units; ++unit) work(Alone(), unit);
}

}  // namespace inlay::codelets::stacks
