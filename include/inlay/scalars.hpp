#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>

namespace inlay {

/// A 16-bit IEEE-style number, for storage. It has the bits of CUDA's type of the same format.
template <int ExponentBits>
class Float16 {
public:
    /// Leaves it unset.
    Float16() = default;
    /// Rounds `value` in this thread's mode: usually to the nearest, and ties to even.
    explicit Float16(double value) {
        const auto wide = std::bit_cast<std::uint64_t>(value);
        const int exponent = std::clamp(int(wide >> 52 & 0x7ff) - 1023, 1 - bias, bias + 1);
        const double units = std::abs(value) * power_of_two(fraction_bits - exponent);
        const auto rounded = std::bit_cast<std::uint64_t>(
            std::copysign(std::min(units, 0x1p20), value) + std::copysign(0x1p52, value));
        const int magnitude = ((exponent + bias - 1) << fraction_bits) + int(rounded & 0x1fffff);
        bits_ = std::uint16_t((wide >> 63) << 15 |
                              (value != value ? 0x7fff : std::min(magnitude, infinity)));
    }

    /// Its exact value.
    explicit operator float() const {
        const int magnitude = bits_ & 0x7fff;
        const int field = std::max(magnitude >> fraction_bits, 1);
        auto value = float((magnitude - ((field - 1) << fraction_bits)) *
                           power_of_two(field - bias - fraction_bits));
        if (magnitude == infinity) value = std::numeric_limits<float>::infinity();
        if (magnitude > infinity) value = std::numeric_limits<float>::quiet_NaN();
        return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | std::uint32_t(bits_ >> 15)
                                                                              << 31);
    }
    /// Its exact value.
    explicit operator double() const { return float(*this); }

private:
    static constexpr int fraction_bits = 15 - ExponentBits;
    static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
    static constexpr int infinity = (2 * bias + 1) << fraction_bits;

    static double power_of_two(int exponent) {
        return std::bit_cast<double>(std::uint64_t(exponent + 1023) << 52);
    }

    std::uint16_t bits_;
};

using Half = Float16<5>;      ///< IEEE's binary16.
using BFloat16 = Float16<8>;  ///< It has the range of a float.

/// The complex types.
template <class T>
concept Complex = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;
/// The 16-bit types.
template <class T>
concept Narrow = std::same_as<T, Half> || std::same_as<T, BFloat16>;
/// LAPACK's four types, which every routine takes.
template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> || Complex<T>;
/// What a matrix may hold. The 16-bit types are for gemm(), copies and fills.
template <class T>
concept Entry = Scalar<T> || Narrow<T>;

namespace detail {
/// As a class, it has one spelling in all compilers' symbols.
template <class T>
struct ComputeOf {
    using Type = std::conditional_t<Narrow<T>, float, T>;
};
}  // namespace detail

/// The type of alpha and beta, and of the arithmetic, for a result of type T.
template <class T>
using Compute = detail::ComputeOf<T>::Type;

/// GEMM's result has its inputs' type, or is float where they have 16 bits.
template <class Out, class In>
concept ProductOf = Entry<In> &&(std::same_as<Out, In> || std::same_as<Out, Compute<In>>);
/// Real entries convert to real ones, and complex to complex.
template <class To, class From>
concept ConversionOf = Entry<From> && Entry<To> && Complex<From>
== Complex<To>;

}  // namespace inlay
