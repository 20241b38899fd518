#pragma once

#include <complex>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "inlay/codelet.hpp"
#include "inlay/scalars.hpp"
#include "inlay/types.hpp"

/// Applies a macro to LAPACK's four types, for explicit instantiation.
#define INLAY_FOR_EACH_SCALAR(APPLY) \
    APPLY(float) APPLY(double) APPLY(std::complex<float>) APPLY(std::complex<double>)

#define INLAY_FOR_EACH_ENTRY(APPLY) INLAY_FOR_EACH_SCALAR(APPLY) APPLY(Half) APPLY(BFloat16)
/// To the input and result types of GEMM.
#define INLAY_FOR_EACH_PRODUCT(APPLY)                 \
    APPLY(float, float)                               \
    APPLY(double, double)                             \
    APPLY(std::complex<float>, std::complex<float>)   \
    APPLY(std::complex<double>, std::complex<double>) \
    APPLY(Half, Half) APPLY(Half, float) APPLY(BFloat16, BFloat16) APPLY(BFloat16, float)
#define INLAY_TO_EACH_REAL(APPLY, From) \
    APPLY(From, Half) APPLY(From, BFloat16) APPLY(From, float) APPLY(From, double)
#define INLAY_TO_EACH_COMPLEX(APPLY, From) \
    APPLY(From, std::complex<float>) APPLY(From, std::complex<double>)
#define INLAY_FOR_EACH_REAL_CONVERSION(APPLY) \
    INLAY_TO_EACH_REAL(APPLY, Half)           \
    INLAY_TO_EACH_REAL(APPLY, BFloat16)       \
    INLAY_TO_EACH_REAL(APPLY, float) INLAY_TO_EACH_REAL(APPLY, double)
#define INLAY_FOR_EACH_CONVERSION(APPLY)              \
    INLAY_FOR_EACH_REAL_CONVERSION(APPLY)             \
    INLAY_TO_EACH_COMPLEX(APPLY, std::complex<float>) \
    INLAY_TO_EACH_COMPLEX(APPLY, std::complex<double>)

namespace inlay {

template <class T>
struct RealOf {
    using Type = T;
};
template <class T>
struct RealOf<std::complex<T>> {
    using Type = T;
};
template <class T>
using Real = RealOf<T>::Type;

template <class T>
constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

/// Holds every value of T.
template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

/// T in FP32.
template <class T>
using Single = std::conditional_t<is_complex<T>, std::complex<float>, float>;

/// Real operations in one of T's, as LAPACK counts them.
template <class T>
constexpr double flop_weight = is_complex<T> ? 4 : 1;

template <class T>
T conjugate(T value) {
    if constexpr (is_complex<T>) return std::conj(value);
    return value;
}

INLAY_HOST_DEVICE constexpr Index ceil_div(Index value, Index divisor) {
    return (value + divisor - 1) / divisor;
}

INLAY_HOST_DEVICE constexpr Index round_up(Index value, Index multiple) {
    return ceil_div(value, multiple) * multiple;
}

/// Of a routine's s, d, c and z forms, the one for T.
template <class T, class... Forms>
constexpr auto form_for(Forms... forms) {
    return std::get<(is_complex<T> ? 2 : 0) + (sizeof(Real<T>) == sizeof(double) ? 1 : 0)>(
        std::tuple(forms...));
}

/// Moving entries needs only their size.
template <class Visit>
void with_type_of_size(std::size_t bytes, Visit visit) {
    if (bytes == sizeof(Half)) visit(Half());
    if (bytes == sizeof(float)) visit(float());
    if (bytes == sizeof(std::complex<float>)) visit(std::complex<float>());
    if (bytes == sizeof(std::complex<double>)) visit(std::complex<double>());
}

/// For the 32-bit sizes that BLAS, MPI and StarPU take.
template <class To = int, class From>
To narrow(From value) {
    if (!std::in_range<To>(value)) {
        throw Error(Fault::invalid_argument,
                    "the size " + std::to_string(value) + " exceeds a library's 32-bit limit");
    }
    return static_cast<To>(value);
}

}  // namespace inlay
