#pragma once

#include <complex>
#include <string>
#include <type_traits>
#include <utility>

#include "inlay/types.hpp"

#ifdef __CUDACC__
#define INLAY_HOST_DEVICE __host__ __device__
#else
#define INLAY_HOST_DEVICE
#endif

/// Applies a macro to LAPACK's four types, for explicit instantiation.
#define INLAY_FOR_EACH_SCALAR(APPLY) \
    APPLY(float) APPLY(double) APPLY(std::complex<float>) APPLY(std::complex<double>)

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
using Real = typename RealOf<T>::Type;

template <class T>
constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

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
