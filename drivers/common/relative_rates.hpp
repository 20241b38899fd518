#pragma once

#include <optional>
#include <string>
#include <vector>

namespace inlay::driver {

/// A rate of some part of the machine. Parts of one kind should have the same.
struct Reading {
    std::string kind;
    double rate = 0;  ///< 0 leaves the part out.
};

/// Each rate over the median of the others of its kind. Of two middle ones the higher counts, as
/// a fault only ever slows a part. It is empty where there are no others.
std::vector<std::optional<double>> relative_rates(const std::vector<Reading>& readings);

}  // namespace inlay::driver
