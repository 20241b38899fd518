#pragma once
// What was bought, and its file. docs/acceptance.md gives the keys.

#include "drivers/health/result_reader.hpp"

namespace inlay::acceptance {

/// By the file's keys, in bytes, flops and seconds.
using Figures = std::map<std::string, double>;

struct Expectations {
    /// Throws an Error that names the file, the line and the cause.
    static Expectations parse(const std::string& text, const std::string& file_name);

    Figures floors;
    std::optional<std::string> gpu_model;
    std::optional<double> peak;  ///< Of a node.
    INLAY_JSON_KEYS(Expectations, floors, gpu_model, peak)
};

/// A file for nodes like the first of this check. Its floors leave room for noise.
std::string format_expectations(const health::JobRecord& check);

/// What the steps found of each node. Under the name "" stands what they found of all together.
std::map<std::string, Figures> figures_by_host(const std::vector<health::Summary>& steps);
/// With the unit that suits the key.
std::string format_figure(const std::string& key, double value);

/// One key of the file, beside what was found.
struct Comparison {
    std::string key, meaning, expected;
    std::string lowest;  ///< Empty if it was measured nowhere.
    std::vector<health::Suspect> shortfalls;
};
std::vector<Comparison> compare(const Expectations& expected,
                                const std::vector<health::Summary>& steps);

}  // namespace inlay::acceptance
