#pragma once

// Lines and numbers as people type them, into a file or an option.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inlay/types.hpp"

namespace inlay::hpl {

/// Also takes 1e5, 1000.0 and 10_000. Not 10.000, which is ten thousand to half the world.
std::optional<Index> parse_integer(std::string text);
/// Also takes a decimal comma.
std::optional<double> parse_real(std::string text);

enum class Quantity { count, size, byte_rate, flop_rate, time };
/// A number and its unit, in bytes, flops and seconds. A size's prefixes are powers of 1024.
/// Throws an Error that says how to write it.
double parse_quantity(const std::string& text, Quantity quantity, bool needs_unit = true);

/// With any line ends, and plain spaces for odd ones. Throws an Error unless it is text.
std::vector<std::string> split_lines(const std::string& text, const std::string& file_name);
std::vector<std::string> split_words(const std::string& line);

struct IntegerList {
    std::vector<Index> values;       ///< At most as many as were wanted.
    std::string stopped_at;          ///< The word that ended a short list, if any.
    std::vector<std::string> notes;  ///< Where netlib would read something else.
    std::optional<std::string> fault;
};

/// The first `wanted` integers of a line. Commas may separate them, or, in `large` values such
/// as N, group their thousands.
IntegerList read_integers(const std::string& line, Index wanted, bool large);

}  // namespace inlay::hpl
