#pragma once
// Division by a block of D, for cores and GPUs. S is a scalar as that worker knows it.

#include "codelets/base/division.hpp"

namespace inlay::codelets::ldl {

// A kernel's complex numbers bring their own forms of these.

template <class R>
INLAY_HOST_DEVICE R conjugated(R value) {
    return value;
}
template <class R>
std::complex<R> conjugated(std::complex<R> value) {
    return std::conj(value);
}
template <class R>
INLAY_HOST_DEVICE R real_part(R value) {
    return value;
}
template <class R>
R real_part(std::complex<R> value) {
    return value.real();
}
template <class R>
INLAY_HOST_DEVICE R abs1(R value) {
    return std::abs(value);
}
template <class R>
R abs1(std::complex<R> value) {
    return std::abs(value.real()) + std::abs(value.imag());
}
template <class R>
INLAY_HOST_DEVICE R divided_slowly(R value, R divisor) {
    return value / divisor;
}
template <class R>
std::complex<R> divided_slowly(std::complex<R> value, std::complex<R> divisor) {
    return quotient(value, divisor);
}

/// What tells a Hermitian matrix from a symmetric one.
struct Mirror {
    bool hermitian;

    /// The entry across the diagonal.
    template <class S>
    INLAY_HOST_DEVICE S operator()(S entry) const {
        return hermitian ? conjugated(entry) : entry;
    }
    template <class S>
    [[nodiscard]] INLAY_HOST_DEVICE S on_diagonal(S entry) const {
        return hermitian ? S(real_part(entry)) : entry;
    }
};

/// Multiplies by the reciprocal, where that is as good as dividing.
template <class S>
class Divisor {
public:
    INLAY_HOST_DEVICE explicit Divisor(S value = S(1))
        : multiplies_(has_reciprocal(abs1(value))), factor_(multiplies_ ? S(1) / value : value) {}
    INLAY_HOST_DEVICE S operator()(S value) const {
        return multiplies_ ? value * factor_ : divided_slowly(value, factor_);
    }

private:
    bool multiplies_;
    S factor_;
};

/// Gives the row [x y] times the inverse of a block of order 2. All is first divided by the entries
/// off the diagonal, as their product may be out of range.
template <class S>
class PairDivisor {
public:
    PairDivisor() = default;
    INLAY_HOST_DEVICE PairDivisor(S top, S below, S bottom, Mirror mirror)
        : by_below_(below),
          by_above_(mirror(below)),
          top_(by_above_(top)),
          bottom_(by_below_(bottom)),
          factor_(S(1) / (mirror.on_diagonal(top_ * bottom_) - S(1))) {}

    [[nodiscard]] INLAY_HOST_DEVICE S first(S x, S y) const {
        return factor_ * (bottom_ * by_above_(x) - by_above_(y));
    }
    [[nodiscard]] INLAY_HOST_DEVICE S second(S x, S y) const {
        return factor_ * (top_ * by_below_(y) - by_below_(x));
    }

private:
    Divisor<S> by_below_;
    Divisor<S> by_above_;
    S top_{};
    S bottom_{};
    S factor_{};
};

}  // namespace inlay::codelets::ldl
