#pragma once

// The text that netlib's users and their scripts expect.

#include <ctime>
#include <optional>
#include <string>

#include "drivers/common/hpl_system.hpp"
#include "drivers/hpl/input.hpp"

namespace inlay::hpl {

struct Run {
    std::string code;  ///< T/V.
    driver::Problem problem;
    std::time_t started = 0;
    std::time_t ended = 0;
    driver::Solve solve;
    std::optional<driver::Check> check;
    bool passed = true;
    std::vector<std::uint64_t> checksums;  ///< By rank, where repeats are compared.
    std::vector<std::string> sensors;      ///< By rank, with GPUs: their readings in JSON.

    [[nodiscard]] double gflops() const;
};

struct Tally {
    Index completed = 0;
    Index failed = 0;  ///< Among the completed.
    Index skipped = 0;
};

std::string variant_code(Layout mapping, const Variant& variant);

/// It is also the code of each row that is no HPL result.
const char* benchmark_name(driver::Method method);

/// `hardware` is a few lines on what will run.
std::string format_banner(const std::string& hardware, driver::Method method);
std::string format_parameters(const Input& input);
std::string format_check_method(const Input& input);
std::string format_run(const Run& run);
std::string format_summary(const Tally& tally, bool checked);
/// In the summary's place. It has none of the words by which parsers know a whole run.
std::string format_cut_short(const Tally& tally, const std::string& cause);

}  // namespace inlay::hpl
