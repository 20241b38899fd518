#pragma once
// BLAS's options, which are letters in Fortran and numbers in C.

#include <cctype>
#include <string_view>

#include "interfaces/drop_in/common/request.hpp"

namespace inlay::drop_in {

/// An option as the application gave it. One that is not valid has the first value.
template <class Option>
struct Given {
    Option value{};
    bool valid = false;
};

/// `letters` are in the order of the enumerators.
template <class Option>
Given<Option> option_among(std::string_view letters, char flag) {
    const auto place = letters.find(char(std::toupper(static_cast<unsigned char>(flag))));
    return place < letters.size() ? Given<Option>{Option(place), true} : Given<Option>{};
}

/// The letter for a CBLAS option, whose values are numbered from `first` in the order of `letters`.
inline char letter_of(int flag, int first, std::string_view letters) {
    return flag >= first && flag - first < std::ssize(letters) ? letters[flag - first] : '?';
}

inline auto op_of(const char* flag) {
    return option_among<Op>("NTC", *flag);
}
inline auto op_of(int flag) {
    return option_among<Op>("NTC", letter_of(flag, 111, "NTC"));
}
inline auto triangle_of(const char* flag) {
    return option_among<Triangle>("LU", *flag);
}
inline auto triangle_of(int flag) {
    return option_among<Triangle>("LU", letter_of(flag, 121, "UL"));
}
inline auto diagonal_of(const char* flag) {
    return option_among<Diagonal>("NU", *flag);
}
inline auto diagonal_of(int flag) {
    return option_among<Diagonal>("NU", letter_of(flag, 131, "NU"));
}
inline auto side_of(const char* flag) {
    return option_among<Side>("LR", *flag);
}
inline auto side_of(int flag) {
    return option_among<Side>("LR", letter_of(flag, 141, "LR"));
}

/// BLAS names the stored triangle, and Inlay that of op(A).
inline Triangle seen_through(Op op, Triangle stored) {
    return op == Op::none ? stored : opposite(stored);
}

/// The array of which op is `rows` x `cols`.
inline Array array_for(Op op, const void* data, Index rows, Index cols, Index ld) {
    if (op != Op::none) std::swap(rows, cols);
    return {const_cast<void*>(data), rows, cols, ld, op};
}

}  // namespace inlay::drop_in
