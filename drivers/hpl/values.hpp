#pragma once

// Numbers as people type them into HPL.dat.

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
