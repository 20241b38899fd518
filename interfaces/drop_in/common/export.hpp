#pragma once

#include "interfaces/drop_in/common/flags.hpp"
#include "interfaces/drop_in/common/interception.hpp"
#include "interfaces/drop_in/common/next_library.hpp"

#define INLAY_UNWRAPPED(...) __VA_ARGS__

/// Defines `consider_<symbol>`, in which `attempt` gets the application's call, as `call`, and
/// returns whether it dealt with it. If not, the call goes to `next`.
#define INLAY_CONSIDER(symbol, routine, letter, parameters, arguments, attempt)                 \
    [[gnu::noinline]] static void consider_##symbol(Next<void parameters>& next, Naming naming, \
                                                    INLAY_UNWRAPPED parameters) {               \
        Interception call(routine##_counts[int(Type::letter)], naming);                         \
        if (!call.may_take() || !(attempt)) next.get() arguments;                               \
    }

/// Exports `name`. Where `is_small` holds it only jumps to the next library, as an 8 x 8 product
/// takes a few dozen nanoseconds.
///
/// The hidden lengths of strings are left out, as C callers leave them out: no BLAS reads them, and
/// a jump that declared them could write over such a caller's stack.
#define INLAY_EXPORT_AS(name, naming, symbol, parameters, arguments, is_small)     \
    static constinit Next<void parameters> next_##name(#name);                     \
    [[gnu::noinline]] static void long_way_##name parameters {                     \
        consider_##symbol(next_##name, Naming::naming, INLAY_UNWRAPPED arguments); \
    }                                                                              \
    extern "C" [[gnu::visibility("default")]] void name parameters {               \
        auto* const next = next_##name.known();                                    \
        (next != nullptr && (is_small) ? next : long_way_##name) arguments;        \
    }

/// Applies a macro to each type's letter, and the type.
#define INLAY_FOR_EACH_LETTER(APPLY) \
    APPLY(s, float) APPLY(d, double) APPLY(c, std::complex<float>) APPLY(z, std::complex<double>)

/// Likewise for a symmetric routine and its Hermitian twin: the letter, the name, the description,
/// the type, and the type of a scalar that the twin keeps real.
#define INLAY_FOR_EACH_MIRRORING(APPLY, symmetric, Symmetric, hermitian, Hermitian) \
    APPLY(s, symmetric, Symmetric, float, float)                                    \
    APPLY(d, symmetric, Symmetric, double, double)                                  \
    APPLY(c, symmetric, Symmetric, std::complex<float>, std::complex<float>)        \
    APPLY(z, symmetric, Symmetric, std::complex<double>, std::complex<double>)      \
    APPLY(c, hermitian, Hermitian, std::complex<float>, float)                      \
    APPLY(z, hermitian, Hermitian, std::complex<double>, double)

namespace inlay::drop_in {

// Fortran passes everything by address.
using Flag = const char*;
using In = const void*;
using Out = void*;
/// CBLAS takes real scalars by value and complex ones by address.
template <class T>
using CblasScalar = std::conditional_t<is_complex<T>, In, T>;

/// A scalar that came in either way.
template <class T, class Given>
T value_of(Given scalar) {
    if constexpr (std::is_pointer_v<Given>) {
        return *static_cast<const T*>(scalar);
    } else {
        return scalar;
    }
}

}  // namespace inlay::drop_in
