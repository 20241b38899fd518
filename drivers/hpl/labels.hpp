#pragma once

#include <optional>
#include <string>
#include <vector>

namespace inlay::hpl {

/// An HPL.dat is read by position, so a missing or extra line shifts all that follow. Where the
/// lines' labels show that, the result says so, starting with "line n: ".
std::optional<std::string> shifted_lines(const std::vector<std::string>& lines);

}  // namespace inlay::hpl
