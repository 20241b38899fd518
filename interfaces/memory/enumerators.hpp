#pragma once
// The values of the public enums. An enum can hold any int, so every interface checks it here.

#include <array>

#include "inlay/factorization.hpp"
#include "runtime/base/error.hpp"

namespace inlay {

/// An enum's name, and its values' in their order, as messages give them.
template <std::size_t Count>
struct Enumerators {
    const char* type;
    std::array<const char*, Count> names;
};

template <class... Names>
constexpr Enumerators<sizeof...(Names)> enumerators(const char* type, Names... names) {
    return {type, {names...}};
}

/// An enum that has no entry here cannot be a routine's parameter.
template <class Enum>
constexpr auto enumerators_of = nullptr;
template <>
inline constexpr auto enumerators_of<Layout> = enumerators("Layout", "columns", "rows");
template <>
inline constexpr auto enumerators_of<Side> = enumerators("Side", "left", "right");
template <>
inline constexpr auto enumerators_of<Op> = enumerators("Op", "none", "transpose", "adjoint");
template <>
inline constexpr auto enumerators_of<Triangle> = enumerators("Triangle", "lower", "upper");
template <>
inline constexpr auto enumerators_of<Diagonal> = enumerators("Diagonal", "non-unit", "unit");
template <>
inline constexpr auto enumerators_of<Symmetry> = enumerators("Symmetry", "Hermitian", "symmetric");
template <>
inline constexpr auto enumerators_of<Norm> = enumerators("Norm", "max", "one", "infinity",
                                                         "Frobenius");
template <>
inline constexpr auto enumerators_of<Math> = enumerators("Math", "exact", "TF32", "emulated");
template <>
inline constexpr auto enumerators_of<Precision> = enumerators("Precision", "FP32", "TF32", "FP16");
template <>
inline constexpr auto enumerators_of<PanelMethod> = enumerators("PanelMethod", "automatic",
                                                                "spread", "gathered");
template <>
inline constexpr auto enumerators_of<Job> = enumerators("Job", "values", "vectors");
template <>
inline constexpr auto enumerators_of<Pencil> = enumerators("Pencil", "A x = lambda B x",
                                                           "A B x = lambda x", "B A x = lambda x");
template <>
inline constexpr auto enumerators_of<Spectrum::Kind> = enumerators("Spectrum::Kind", "all",
                                                                   "indices", "interval");
template <>
inline constexpr auto enumerators_of<Random::Kind> = enumerators("Random::Kind", "uniform",
                                                                 "normal");

/// The value with this number, or an error. `type` is what the caller's language calls the enum.
template <class Enum>
Enum enumerator(int number, const char* type = enumerators_of<Enum>.type) {
    require(number >= 0 && number < std::ssize(enumerators_of<Enum>.names),
            "{} is not a value of {}", number, type);
    return Enum(number);
}

/// Throws if a parameter is, or holds, an enum that is none of its values.
template <class T>
void require_enumerator([[maybe_unused]] const T& parameter) {
    if constexpr (std::is_enum_v<T>) enumerator<T>(int(parameter));
    if constexpr (requires { parameter.kind; }) require_enumerator(parameter.kind);
}

}  // namespace inlay
