#pragma once
// The only reader of the INLAY_* variables. The drop-ins use it without the library.

#include <cctype>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <map>
#include <string_view>

#include "inlay/runtime.hpp"

namespace inlay {

/// How messages leave a GPU. `fastest` goes straight to the GPUs of the node's other ranks, and
/// otherwise as `mpi` does. That gives MPI the GPU's own buffers if it takes them, and `host` never
/// does.
enum class GpuPath { fastest, mpi, host };
inline std::map<std::string, GpuPath> gpu_paths() {
    return {{"auto", GpuPath::fastest}, {"mpi", GpuPath::mpi}, {"host", GpuPath::host}};
}

constexpr Index default_window = 8192;  // about 20 MB of bookkeeping

/// All that a user sets for a runtime. docs/settings.md has the table.
struct Settings {
    Options options;  ///< Its `notify` is not empty, and never throws.
    Math math = Math::exact;
    bool portable_emulation = false;  ///< Even where a GPU has a faster path.
    GpuPath gpu_path = GpuPath::fastest;
    Index window = default_window;
    std::string trace_file;
    std::string dag_file;

    // For the drop-ins.
    std::optional<int> min_size;  ///< Without it, the models decide.
    bool verbose = false;
    std::optional<int> report;  ///< The process of this number reports even that it made no call.
};

/// It prints to stderr where `notify` is empty or throws: that would leave other ranks waiting.
inline auto never_throwing(const decltype(Options::notify)& notify) {
    return [notify](const std::string& text) {
        try {
            if (notify) return notify(text);
        } catch (...) {  // NOLINT(bugprone-empty-catch): the notice goes to stderr instead
        }
        std::fprintf(stderr, "inlay: %s\n", text.c_str());
    };
}

/// Empty if the variable is not set.
inline std::string text_from(const char* variable) {
    const char* const given = std::getenv(variable);
    return given == nullptr ? "" : given;
}

/// A whole number. With `units`, one of those letters may follow, each 1024 times the last. A value
/// that makes no sense is ignored, and `notify` is told.
template <class Number>
std::optional<Number> number_from(const char* variable, Number least,
                                  const decltype(Options::notify)& notify = {},
                                  std::string_view units = "") {
    const std::string given = text_from(variable);
    if (given.empty()) return {};
    std::string_view text = given;
    Number unit = 1;
    if (const auto power = units.find(char(std::toupper(text.back()))); power < units.size()) {
        unit <<= 10 * (power + 1);
        text.remove_suffix(1);
    }
    Number value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error == std::errc{} && end == text.end() && value >= least &&
        value <= std::numeric_limits<Number>::max() / unit)
        return value * unit;
    if (notify) {
        notify(variable + ('=' + given) + " is ignored: it must be a whole number, at least " +
               std::to_string(least) + (units.empty() ? "" : ", perhaps with K, M, G or T"));
    }
    return {};
}

/// One of `choices`, by its name. Any other value is ignored, and `notify` is told.
template <class Choice>
std::optional<Choice> choice_from(const char* variable,
                                  const std::map<std::string, Choice>& choices,
                                  const decltype(Options::notify)& notify) {
    const std::string given = text_from(variable);
    if (given.empty()) return {};
    if (const auto found = choices.find(given); found != choices.end()) return found->second;
    std::string names;
    for (const auto& choice : choices) names += (names.empty() ? "" : " or ") + choice.first;
    notify(variable + ('=' + given) + " is ignored: it must be " + names);
    return {};
}

/// The variables fill in what the options leave unset.
inline Settings read_settings(Options options = {}) {
    const auto notify = options.notify = never_throwing(options.notify);
    if (!options.cpus) options.cpus = number_from("INLAY_CPUS", 0, notify);
    if (!options.gpus) options.gpus = number_from("INLAY_GPUS", 0, notify);
    if (!options.gpu_memory)
        options.gpu_memory = number_from<std::size_t>("INLAY_GPU_MEMORY", 1, notify, "KMGT");
    if (!options.tile_width) options.tile_width = number_from<Index>("INLAY_NB", 1, notify);
    if (options.scheduler.empty()) options.scheduler = text_from("INLAY_SCHED");
    const std::map<std::string, Math> maths{{"exact", Math::exact}, {"emulated", Math::emulated}};
    const std::map<std::string, bool> emulations{{"auto", false}, {"portable", true}};
    return {
        .options = options,
        .math = choice_from("INLAY_MATH", maths, notify).value_or(Math::exact),
        .portable_emulation = choice_from("INLAY_EMULATION", emulations, notify).value_or(false),
        .gpu_path =
            choice_from("INLAY_GPU_MESSAGES", gpu_paths(), notify).value_or(GpuPath::fastest),
        .window = number_from<Index>("INLAY_WINDOW", 1, notify).value_or(default_window),
        .trace_file = text_from("INLAY_TRACE"),
        .dag_file = text_from("INLAY_DAG"),
        .min_size = number_from("INLAY_MIN_SIZE", 0, notify),
        .verbose = number_from("INLAY_VERBOSE", 0, notify).value_or(0) > 0,
        .report = number_from("INLAY_REPORT", 1, notify)};
}

/// Where the models are kept. Empty means nowhere.
inline std::string model_directory() {
    for (const auto& [variable, below] : {std::pair{"INLAY_HOME", "models"},
                                          {"XDG_CACHE_HOME", "inlay/models"},
                                          {"HOME", ".cache/inlay/models"}}) {
        const std::string base = text_from(variable);
        if (!base.empty()) return base + (base.ends_with('/') ? "" : "/") + below;
    }
    return {};
}

}  // namespace inlay
