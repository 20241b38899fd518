#pragma once

#include "drivers/health/result_reader.hpp"

namespace inlay::report {

/// The figures of an entry, from the job's best run, and those that it cannot give. `peak` is of
/// the whole machine, in flop/s.
std::string top500_section(const health::Summary& step, std::optional<double> peak);

}  // namespace inlay::report
