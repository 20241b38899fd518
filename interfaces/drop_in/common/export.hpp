#pragma once

#include "interfaces/drop_in/common/flags.hpp"
#include "interfaces/drop_in/common/interception.hpp"
#include "interfaces/drop_in/common/next_library.hpp"

/// Defines `symbol`. Where `is_small` holds it only jumps to the next library, as an 8 x 8 product
/// takes a few dozen nanoseconds. Otherwise `attempt` gets the host's call, as `call`, and returns
/// whether it dealt with it.
///
/// The hidden lengths of strings are left out, as C callers leave them out: no BLAS reads them, and
/// a jump that declared them could write over such a caller's stack.
#define INLAY_EXPORT(symbol, routine, letter, parameters, arguments, is_small, attempt) \
    static constinit Next<void parameters> next_##symbol(#symbol);                      \
    [[gnu::noinline]] static void consider_##symbol parameters {                        \
        const Interception call(routine##_counts[int(Type::letter)]);                   \
        if (!call.may_take() || !(attempt)) next_##symbol.get() arguments;              \
    }                                                                                   \
    extern "C" [[gnu::visibility("default")]] void symbol parameters {                  \
        auto* const next = next_##symbol.known();                                       \
        (next != nullptr && (is_small) ? next : consider_##symbol) arguments;           \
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
using Int = const int*;
using Flag = const char*;
using In = const void*;
using Out = void*;
/// An integer that C passes by value. It fills a register, so that one of 64 bits is handed on
/// whole.
using Word = long;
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
