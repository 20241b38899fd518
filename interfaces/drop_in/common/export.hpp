#pragma once
// From a signature to an exported symbol.

#include "interfaces/drop_in/common/arguments.hpp"
#include "interfaces/drop_in/common/interception.hpp"
#include "interfaces/drop_in/common/next_library.hpp"

namespace inlay::drop_in {

/// What an argument is, as far as its passing and the test for a small call depend on it.
enum class Kind { address, integer, size, workspace_size, real_float, real_double };

/// Of the last argument that a parameter stands for. Any before that is an address.
template <class Parameter>
constexpr Kind kind_of = std::is_enum_v<Parameter>              ? Kind::integer
                         : std::is_same_v<Parameter, Stored>    ? Kind::integer
                         : std::is_same_v<Parameter, Size>      ? Kind::size
                         : std::is_same_v<Parameter, Workspace> ? Kind::workspace_size
                         : std::is_same_v<Parameter, float>     ? Kind::real_float
                         : std::is_same_v<Parameter, double>    ? Kind::real_double
                                                                : Kind::address;

/// By the arguments' numbers.
template <class Caller, class... Parameters>
constexpr auto kinds_of(bool (* /*signature*/)(Caller&, Parameters...)) {
    std::array<Kind, (1 + ... + Caller::template width<Parameters>)> kinds{kind_of<Layout>};
    std::size_t number = 0;
    const auto note = [&](int width, Kind kind) {
        if (width > 0) kinds[number += width] = kind;
    };
    (note(Caller::template width<Parameters>, kind_of<Parameters>), ...);
    return kinds;
}

/// The type of a symbol's parameter. CBLAS takes real scalars by value and complex ones by address.
template <bool Cblas, Kind Of>
using Passed = std::conditional_t<
    !Cblas || Of == Kind::address, void*,
    std::conditional_t<Of == Kind::real_float, float,
                       std::conditional_t<Of == Kind::real_double, double, long>>>;

template <class Argument>
void* address_of(Argument& argument) {
    if constexpr (std::is_pointer_v<Argument>) {
        return argument;
    } else {
        return &argument;
    }
}

template <class Caller, Convention How>
[[gnu::always_inline]] inline bool keeps_small(Kind kind, const void* address) {
    if (kind == Kind::workspace_size) return How.integer(address) != -1;
    return kind != Kind::size || Caller::is_small(How.integer(address));
}

/// Whether all sizes are small, in a call that is no workspace query. Inlined, it is a comparison
/// for each size.
template <class Caller, Convention How, auto Kinds>
[[gnu::always_inline]] inline bool is_small(auto... arguments) {
    std::size_t number = How.cblas ? 0 : 1;
    return (keeps_small<Caller, How>(Kinds[number++], address_of(arguments)) && ...);
}

template <class Caller, class... Parameters>
bool read_and_offer(bool (*signature)(Caller&, Parameters...), Caller& caller) {
    // Braces evaluate from left to right.
    return std::apply(signature, std::tuple<Caller&, Parameters...>{
                                     caller, caller.template next<Parameters>()...});
}

template <class Caller, auto Signature>
bool attempt(Caller& caller) {
    return read_and_offer(Signature, caller);
}

/// The way of a call that is not known to be small.
template <class Caller, class... Raw>
[[gnu::noinline]] void consider(bool (*offer)(Caller&), Count& count, Naming naming,
                                Convention convention, Next<void(Raw...)>& next, Raw... arguments) {
    Interception call(count, naming);
    const std::array addresses{address_of(arguments)...};
    const auto hand_on = [&] { next.get()(arguments...); };
    Caller caller(call, convention, addresses.data(), std::ref(hand_on));
    if (!call.may_take() || !offer(caller)) hand_on();
}

}  // namespace inlay::drop_in

// A function with C's linkage cannot have a parameter pack.
#define INLAY_UP_TO_1(ITEM) ITEM(1)
#define INLAY_UP_TO_2(ITEM) INLAY_UP_TO_1(ITEM), ITEM(2)
#define INLAY_UP_TO_3(ITEM) INLAY_UP_TO_2(ITEM), ITEM(3)
#define INLAY_UP_TO_4(ITEM) INLAY_UP_TO_3(ITEM), ITEM(4)
#define INLAY_UP_TO_5(ITEM) INLAY_UP_TO_4(ITEM), ITEM(5)
#define INLAY_UP_TO_6(ITEM) INLAY_UP_TO_5(ITEM), ITEM(6)
#define INLAY_UP_TO_7(ITEM) INLAY_UP_TO_6(ITEM), ITEM(7)
#define INLAY_UP_TO_8(ITEM) INLAY_UP_TO_7(ITEM), ITEM(8)
#define INLAY_UP_TO_9(ITEM) INLAY_UP_TO_8(ITEM), ITEM(9)
#define INLAY_UP_TO_10(ITEM) INLAY_UP_TO_9(ITEM), ITEM(10)
#define INLAY_UP_TO_11(ITEM) INLAY_UP_TO_10(ITEM), ITEM(11)
#define INLAY_UP_TO_12(ITEM) INLAY_UP_TO_11(ITEM), ITEM(12)
#define INLAY_UP_TO_13(ITEM) INLAY_UP_TO_12(ITEM), ITEM(13)
#define INLAY_UP_TO_14(ITEM) INLAY_UP_TO_13(ITEM), ITEM(14)
#define INLAY_UP_TO_15(ITEM) INLAY_UP_TO_14(ITEM), ITEM(15)
#define INLAY_UP_TO_16(ITEM) INLAY_UP_TO_15(ITEM), ITEM(16)
#define INLAY_UP_TO_17(ITEM) INLAY_UP_TO_16(ITEM), ITEM(17)
#define INLAY_UP_TO_18(ITEM) INLAY_UP_TO_17(ITEM), ITEM(18)
#define INLAY_UP_TO_19(ITEM) INLAY_UP_TO_18(ITEM), ITEM(19)
#define INLAY_UP_TO_20(ITEM) INLAY_UP_TO_19(ITEM), ITEM(20)
#define INLAY_UP_TO_21(ITEM) INLAY_UP_TO_20(ITEM), ITEM(21)
#define INLAY_UP_TO_22(ITEM) INLAY_UP_TO_21(ITEM), ITEM(22)
#define INLAY_UP_TO_23(ITEM) INLAY_UP_TO_22(ITEM), ITEM(23)
#define INLAY_UP_TO_24(ITEM) INLAY_UP_TO_23(ITEM), ITEM(24)
#define INLAY_UP_TO_25(ITEM) INLAY_UP_TO_24(ITEM), ITEM(25)
#define INLAY_UP_TO_26(ITEM) INLAY_UP_TO_25(ITEM), ITEM(26)
#define INLAY_UP_TO_27(ITEM) INLAY_UP_TO_26(ITEM), ITEM(27)
#define INLAY_UP_TO_28(ITEM) INLAY_UP_TO_27(ITEM), ITEM(28)
#define INLAY_UP_TO_29(ITEM) INLAY_UP_TO_28(ITEM), ITEM(29)
#define INLAY_UP_TO_30(ITEM) INLAY_UP_TO_29(ITEM), ITEM(30)
#define INLAY_UP_TO_31(ITEM) INLAY_UP_TO_30(ITEM), ITEM(31)
#define INLAY_UP_TO_32(ITEM) INLAY_UP_TO_31(ITEM), ITEM(32)
#define INLAY_UP_TO_33(ITEM) INLAY_UP_TO_32(ITEM), ITEM(33)
#define INLAY_UP_TO_34(ITEM) INLAY_UP_TO_33(ITEM), ITEM(34)
#define INLAY_UP_TO_35(ITEM) INLAY_UP_TO_34(ITEM), ITEM(35)
#define INLAY_UP_TO_36(ITEM) INLAY_UP_TO_35(ITEM), ITEM(36)
#define INLAY_FORTRAN_LIST(count, ITEM) INLAY_UP_TO_##count(ITEM)
#define INLAY_CBLAS_LIST(count, ITEM) ITEM(0), INLAY_UP_TO_##count(ITEM)
#define INLAY_PARAMETER(number) Passed<convention.cblas, kinds[number]> argument_##number
#define INLAY_ARGUMENT(number) argument_##number

/// Exports `name`, which has `count` arguments in Fortran. A small call only jumps to the next
/// library, as an 8 x 8 product takes a few dozen nanoseconds.
///
/// The hidden lengths of strings are left out, as C callers leave them out: no BLAS reads them, and
/// a jump that declared them could write over such a caller's stack.
#define INLAY_SYMBOL(name, naming, wide, LANGUAGE, counter, signature, count)                      \
    namespace symbol_##name {                                                                      \
        constexpr Convention convention{std::string_view(#LANGUAGE) == "CBLAS", wide};             \
        constexpr auto kinds = kinds_of(signature);                                                \
        static_assert(kinds.size() == count + 1, "the signature has another number of arguments"); \
        static constinit Next<void(INLAY_##LANGUAGE##_LIST(count, INLAY_PARAMETER))> next(#name);  \
        [[gnu::noinline]] static void long_way(INLAY_##LANGUAGE##_LIST(count, INLAY_PARAMETER)) {  \
            consider(attempt<Caller, signature>, counter, Naming::naming, convention, next,        \
                     INLAY_##LANGUAGE##_LIST(count, INLAY_ARGUMENT));                              \
        }                                                                                          \
        extern "C" [[gnu::visibility("default")]] void name(                                       \
            INLAY_##LANGUAGE##_LIST(count, INLAY_PARAMETER)) {                                     \
            auto* const known = next.known();                                                      \
            const bool jumps =                                                                     \
                known != nullptr && is_small<Caller, convention, kinds>(                           \
                                        INLAY_##LANGUAGE##_LIST(count, INLAY_ARGUMENT));           \
            (jumps ? known : long_way)(INLAY_##LANGUAGE##_LIST(count, INLAY_ARGUMENT));            \
        }                                                                                          \
    }

/// Defines `name##_count`, for the symbols that are reported under this name.
#define INLAY_COUNT(name, is_missed)                \
    constinit Count name##_count{#name, is_missed}; \
    const Reported name##_is_reported(name##_count);

// These apply a macro to each type's letter, the type, and the other arguments.
#define INLAY_REAL_TYPES(APPLY, ...) APPLY(s, float, __VA_ARGS__) APPLY(d, double, __VA_ARGS__)
#define INLAY_COMPLEX_TYPES(APPLY, ...) \
    APPLY(c, std::complex<float>, __VA_ARGS__) APPLY(z, std::complex<double>, __VA_ARGS__)
#define INLAY_ALL_TYPES(...) INLAY_REAL_TYPES(__VA_ARGS__) INLAY_COMPLEX_TYPES(__VA_ARGS__)
