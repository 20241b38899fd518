#pragma once
// BLAS's options, which are letters in Fortran and numbers in C. Any other value gives nothing.

#include <cctype>
#include <optional>
#include <string_view>

#include "interfaces/drop_in/request.hpp"

namespace inlay::drop_in {

/// `letters` are in the order of the enumerators.
template <class Option>
std::optional<Option> option_among(std::string_view letters, const char* flag) {
    const auto place = letters.find(char(std::toupper(static_cast<unsigned char>(*flag))));
    return place < letters.size() ? std::optional(Option(place)) : std::nullopt;
}

inline auto op_of(const char* flag) {
    return option_among<Op>("NTC", flag);
}
inline auto side_of(const char* flag) {
    return option_among<Side>("LR", flag);
}
inline auto triangle_of(const char* flag) {
    return option_among<Triangle>("LU", flag);
}
inline auto diagonal_of(const char* flag) {
    return option_among<Diagonal>("NU", flag);
}

/// The letter for a CBLAS option, whose values are numbered from `first` in the order of `letters`.
inline const char* letter_of(int flag, int first, std::string_view letters) {
    return flag >= first && flag - first < std::ssize(letters) ? &letters[flag - first] : "?";
}

/// The array of which op is `rows` x `cols`.
inline Array array_for(Op op, const void* data, Index rows, Index cols, Index ld) {
    if (op != Op::none) std::swap(rows, cols);
    return {const_cast<void*>(data), rows, cols, ld, op};
}

}  // namespace inlay::drop_in
