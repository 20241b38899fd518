#pragma once
// The arguments of a BLAS, LAPACK or ScaLAPACK symbol, as the types that a signature takes.

#include <cctype>
#include <string_view>

#include "interfaces/drop_in/common/request.hpp"

namespace inlay::drop_in {

/// How a symbol gets its arguments. Fortran passes each by address. CBLAS passes an integer in a
/// whole register, here a `long`, and has the layout as its argument 0.
struct Convention {
    bool cblas;
    bool wide;  ///< Integers have 64 bits.

    [[nodiscard]] Index integer(const void* address) const {
        if (!cblas && !wide) return *static_cast<const int*>(address);
        const Index bits = *static_cast<const long*>(address);
        return wide ? bits : int(bits);
    }
    void store(void* address, Index value, Index place = 0) const {
        if (wide) {
            static_cast<Index*>(address)[place] = value;
        } else {
            static_cast<int*>(address)[place] = int(value);
        }
    }
};

/// A number of rows or columns.
using Size = Index;

struct Operand;

/// A matrix argument: an address, and a leading dimension or a place in a descriptor's matrix.
struct Stored {
    void* const* arguments;
    int number;  ///< Of the first of them.

    /// The matrix of which op has this shape.
    Operand operator()(Size rows, Size cols, Op op = Op::none) const;
};

struct Operand {
    Stored stored;
    Shape shape;
    Op op;

    [[nodiscard]] Array array(Index ld) const {
        const bool flips = op != Op::none;
        return {stored.arguments[0], flips ? shape.cols : shape.rows,
                flips ? shape.rows : shape.cols, ld, op};
    }
};

inline Operand Stored::operator()(Size rows, Size cols, Op op) const {
    return {*this, {rows, cols}, op};
}

template <class Routine>
using Operands = std::array<Operand, std::tuple_size_v<Arrays<Routine>>>;

/// LAPACK's `work` and `lwork`.
struct Workspace {
    void* data;
    Index size;
    int number;  ///< Of `lwork`.
};

/// An eigensolver's `vl`, `vu`, `il`, `iu` and `abstol`.
struct Bounds {
    void* const* arguments;
    int number;  ///< Of the first of them.
};

/// A parameter that only some of a signature's symbols have.
struct Absent {};
template <bool Has, class Parameter>
using Only = std::conditional_t<Has, Parameter, Absent>;

template <class Span>
Span list_at(void* address, Size count) {
    return {static_cast<Span::pointer>(address), std::size_t(std::max<Size>(0, count))};
}

struct Pivots {
    void* address = nullptr;
};
struct Info {
    void* address = nullptr;
};

/// An option's values in the enumerators' order, as Fortran's letters and as CBLAS's numbers.
struct Spelling {
    std::string_view letters;
    std::array<int, 3> numbers;
};
template <class Option>
constexpr auto spelling_of = nullptr;
template <>
inline constexpr Spelling spelling_of<Layout>{"CR", {102, 101}};
template <>
inline constexpr Spelling spelling_of<Op>{"NTC", {111, 112, 113}};
template <>
inline constexpr Spelling spelling_of<Triangle>{"LU", {122, 121}};
template <>
inline constexpr Spelling spelling_of<Diagonal>{"NU", {131, 132}};
template <>
inline constexpr Spelling spelling_of<Side>{"LR", {141, 142}};
template <>
inline constexpr Spelling spelling_of<Job>{"NV", {}};
template <>
inline constexpr Spelling spelling_of<Spectrum::Kind>{"AIV", {}};

/// Reads a call's arguments in their order, and remembers the first that is bad. A `Stored` stands
/// for `PerMatrix` of them.
template <int PerMatrix>
class Arguments {
public:
    /// How many arguments a signature's parameter stands for.
    template <class Parameter>
    static constexpr int width = std::is_same_v<Parameter, Stored>      ? PerMatrix
                                 : std::is_same_v<Parameter, Workspace> ? 2
                                 : std::is_same_v<Parameter, Bounds>    ? 5
                                 : std::is_same_v<Parameter, Absent>    ? 0
                                                                        : 1;

    /// A pointer's place in `addresses` holds the pointer itself.
    Arguments(Convention its_convention, void* const* addresses)
        : convention(its_convention), next_(addresses), number_(convention.cblas ? 0 : 1) {}

    template <class Parameter>
    Parameter next() {
        void* const* const at = std::exchange(next_, next_ + width<Parameter>);
        const int number = std::exchange(number_, number_ + width<Parameter>);
        if constexpr (std::is_same_v<Parameter, Absent>) {
            return {};
        } else if constexpr (std::is_same_v<Parameter, Pencil>) {
            const Index type = convention.integer(*at);
            require(1 <= type && type <= 3, number);
            return Pencil(std::clamp<Index>(type, 1, 3) - 1);
        } else if constexpr (std::is_enum_v<Parameter>) {
            return Parameter(option(spelling_of<Parameter>, *at, number));
        } else if constexpr (std::is_same_v<Parameter, Size>) {
            require(convention.integer(*at) >= 0, number);
            return convention.integer(*at);
        } else if constexpr (Scalar<Parameter>) {
            return *static_cast<const Parameter*>(*at);
        } else if constexpr (std::is_same_v<Parameter, Stored> ||
                             std::is_same_v<Parameter, Bounds>) {
            return {at, number};
        } else if constexpr (std::is_same_v<Parameter, Workspace>) {
            return {at[0], convention.integer(at[1]), number + 1};
        } else if constexpr (std::is_pointer_v<Parameter>) {
            return static_cast<Parameter>(*at);
        } else {
            return Parameter{*at};
        }
    }

    /// A rule for the argument with this number in the reference implementation.
    void require(bool holds, int number) {
        if (!holds) first_bad = std::min(number, first_bad.value_or(number));
    }

    Convention convention;

protected:
    std::optional<int> first_bad;

private:
    /// One that is not valid has the first value.
    std::size_t option(const Spelling& spelling, const void* address, int number) {
        const auto& [letters, numbers] = spelling;
        const std::size_t place =
            convention.cblas
                ? std::ranges::find(numbers, int(convention.integer(address))) - numbers.begin()
                : letters.find(char(std::toupper(*static_cast<const unsigned char*>(address))));
        require(place < letters.size(), number);
        return place < letters.size() ? place : 0;
    }

    void* const* next_;
    int number_;
};

}  // namespace inlay::drop_in
