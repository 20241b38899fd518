#pragma once
// An FP64 product as exact products of bytes (Ozaki, Uchino and Imamura, "Ozaki Scheme II", 2025).
//
// Each row of A and column of B, a *line*, is scaled by a power of two and rounded to integers, so
// that their product lies within half of P, the product of the moduli. Each modulus gives a *plane*
// of residues. The planes are multiplied, and the Chinese remainder theorem joins the results.
//
// The moduli of complex numbers each have a root j of -1. Then x + iy has the two planes x + jy and
// x - jy, which multiply apart: two real products, where residues of x and y would need three.

#include <array>
#include <cmath>
#include <cstdint>

#include "runtime/base/scalar.hpp"

namespace inlay::emulated {

/// The longest sum of products of bytes that stays below 2^31.
constexpr Index deepest = 32768;
/// Added to the integers, which are smaller, to make them positive.
constexpr std::uint64_t bias = std::uint64_t{1} << 56;

struct Plane {
    std::uint32_t modulus;
    /// A number below 2^31, times this, shifted right by 32 + `shift`, is its quotient.
    std::uint32_t reciprocal;
    int shift;
    /// What each byte of an integer is worth, four to a word, for its real and imaginary parts.
    std::uint32_t worth[2][2];
    std::uint32_t without_bias;
    /// A multiple of the modulus that makes any sum of products of signed bytes positive.
    std::uint32_t above_signed_sums;
    /// Each part of the result, over P, gains this times the plane's residue, modulo 1. The high
    /// halves have 40 bits, so that their sum is exact.
    double high[2];
    double low[2];
};

template <class T>
struct Scheme {
    static constexpr int parts = is_complex<T> ? 2 : 1;
    static constexpr int count = is_complex<T> ? 30 : 14;
    Plane planes[count];
    double product_high;  ///< P is the sum of these two.
    double product_low;
    double longest;  ///< Of a scaled line, in the 2-norm.
};

/// The x below the modulus for which x times `factor` is `wanted`.
constexpr std::uint64_t quotient_modulo(std::uint64_t wanted, std::uint64_t factor,
                                        std::uint64_t modulus) {
    std::uint64_t x = 0;
    while (x * factor % modulus != wanted % modulus) ++x;
    return x;
}

/// A plane's residue is the sum of the parts times `factors`, and a part's is the sum over its
/// planes of the residues over `divisors`.
constexpr Plane plane_of(std::uint64_t modulus, std::array<std::uint64_t, 2> factors,
                         std::array<std::uint64_t, 2> divisors, int parts) {
    const int shift = modulus > 128 ? 7 : 6;
    Plane plane{};
    plane.modulus = std::uint32_t(modulus);
    plane.reciprocal = std::uint32_t(((std::uint64_t{1} << (32 + shift)) - 1) / modulus + 1);
    plane.shift = shift;
    plane.above_signed_sums = std::uint32_t((deepest * 128 * 128 / modulus + 1) * modulus);
    for (int part = 0; part < parts; ++part) {
        for (int byte = 0; byte < 8; ++byte) {
            const std::uint64_t worth = (std::uint64_t{1} << 8 * byte) % modulus * factors[part];
            plane.worth[part][byte / 4] |= std::uint32_t(worth % modulus << 8 * (byte % 4));
        }
        plane.without_bias += std::uint32_t(modulus - bias % modulus * factors[part] % modulus);
        const std::uint64_t weight = quotient_modulo(1, divisors[part], modulus) << 40;
        const std::uint64_t whole = weight / modulus;
        plane.high[part] = 0x1p-40 * double(whole);
        plane.low[part] = 0x1p-40 * double(weight % modulus) / double(modulus);
    }
    return plane;
}

template <class T>
Scheme<T> make_scheme() {
    constexpr std::array of_reals{256, 255, 253, 251, 247, 241, 239,
                                  233, 229, 227, 223, 217, 211, 199};
    constexpr std::array of_complex{241, 233, 229, 221, 205, 197, 193, 181,
                                    173, 157, 149, 137, 113, 109, 101};
    const auto& moduli = form_for<T>(of_reals, of_reals, of_complex, of_complex);
    __uint128_t product = 1;
    for (const int modulus : moduli) product *= modulus;

    Scheme<T> scheme{};
    Plane* next = scheme.planes;
    for (const std::uint64_t modulus : moduli) {
        const auto others = std::uint64_t(product / modulus % modulus);
        if (!is_complex<T>) *next++ = plane_of(modulus, {1}, {others}, 1);
        for (std::uint64_t j = 1; is_complex<T> && 2 * j < modulus; ++j) {
            if ((j * j + 1) % modulus != 0) continue;
            for (const std::uint64_t root : {j, modulus - j})
                *next++ = plane_of(modulus, {1, root}, {2 * others, 2 * root * others}, 2);
            break;
        }
    }
    scheme.product_high = double(product);
    scheme.product_low = double(__int128_t(product - __uint128_t(scheme.product_high)));
    scheme.longest = std::sqrt(scheme.product_high / 2) * (1 - 0x1p-20);  // rounding lengthens it
    return scheme;
}

/// The guard. Rounding a line errs by a share of its norm, while native arithmetic errs by a share
/// of |a| . |b|. That is at least both norms times the cosine of the sum of two angles: those
/// between the lines' magnitudes and a vector of ones. This is the arc cosine of a tenth.
constexpr float widest_sum_of_angles = 1.4706F;
constexpr float right_angle = 1.5708F;

}  // namespace inlay::emulated
