#pragma once
// Each routine has four names. Python's wheels carry an OpenBLAS whose symbols start with `scipy_`.
// Those of NumPy and Julia have 64-bit integers, and end in `64_`.

#include "interfaces/drop_in/common/export.hpp"

#define INLAY_EXPORT(symbol, routine, letter, parameters, arguments, is_small, attempt)   \
    namespace with_32_bits {                                                              \
    INLAY_CONSIDER(symbol, routine, letter, parameters, arguments, attempt)               \
    INLAY_EXPORT_AS(symbol, usual, symbol, parameters, arguments, is_small)               \
    INLAY_EXPORT_AS(scipy_##symbol, marked, symbol, parameters, arguments, is_small)      \
    }                                                                                     \
    namespace with_64_bits {                                                              \
    INLAY_CONSIDER(symbol, routine, letter, parameters, arguments, attempt)               \
    INLAY_EXPORT_AS(symbol##64_, marked, symbol, parameters, arguments, is_small)         \
    INLAY_EXPORT_AS(scipy_##symbol##64_, marked, symbol, parameters, arguments, is_small) \
    }

namespace inlay::drop_in::lapack {

/// An integer that C passes by value. It fills a register, so that it is handed on whole where the
/// usual names have 64 bits.
template <class Integer>
struct InRegister {
    long bits;
    operator Index() const { return Integer(bits); }  // NOLINT(google-explicit-constructor)
};

namespace with_32_bits {
using Integer = int;
using Int = const Integer*;
using Word = InRegister<Integer>;
}  // namespace with_32_bits

namespace with_64_bits {
using Integer = Index;
using Int = const Integer*;
using Word = InRegister<Integer>;
}  // namespace with_64_bits

/// A routine's `info`, of either width, if it has one.
class Info {
public:
    Info() = default;
    Info(int* narrow) : narrow_(narrow) {}  // NOLINT(google-explicit-constructor)
    Info(Index* wide) : wide_(wide) {}      // NOLINT(google-explicit-constructor)

    [[nodiscard]] Index get() const { return wide_ != nullptr ? *wide_ : *narrow_; }
    void set(Index value) const {
        if (narrow_ != nullptr) *narrow_ = int(value);
        if (wide_ != nullptr) *wide_ = value;
    }

private:
    int* narrow_ = nullptr;
    Index* wide_ = nullptr;
};

}  // namespace inlay::drop_in::lapack
