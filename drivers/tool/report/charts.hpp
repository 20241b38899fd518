#pragma once
// Charts in SVG, whose size does not grow with the runs. One that has nothing to show is empty.

#include "drivers/health/course.hpp"

namespace inlay::report {

/// A colour for each problem, and a line at the rate that is required.
std::string chart_rates(const health::Course& course, std::optional<double> required_gflops);
/// The threshold is drawn if a residual comes near it.
std::string chart_residuals(const health::Course& course, double threshold);
/// Of the GPU with the highest reading and of that with the lowest.
std::string chart_gpus(const health::Course& course, health::Span health::Course::Stretch::*reading,
                       const char* title);

/// One bar, for a rate over that of like ranks.
std::string chart_relative_rate(double relative, bool suspect);

}  // namespace inlay::report
