#pragma once

// The text that netlib's users and their scripts expect.

#include <ctime>
#include <string>

#include "drivers/health/records.hpp"
#include "drivers/hpl/input.hpp"

namespace inlay::hpl {

std::string variant_code(Layout mapping, const Variant& variant);

/// It is also the code of each row that is no HPL result.
const char* benchmark_name(driver::Method method);

/// `hardware` is a few lines on what will run.
std::string format_banner(const std::string& hardware, driver::Method method);
std::string format_parameters(const Input& input);
std::string format_check_method(const Input& input);
/// `converged` is of HPL-MxP's refinement.
std::string format_run(const health::Run& run, bool converged, std::time_t started,
                       std::time_t ended);
std::string format_summary(const health::Verdict& verdict, Index skipped, bool checked);
/// In the summary's place. It has none of the words by which parsers know a whole run.
std::string format_cut_short(const health::Verdict& verdict, const std::string& cause);

}  // namespace inlay::hpl
