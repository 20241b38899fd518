#include "interfaces/drop_in/settings.hpp"

#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace inlay::drop_in {
namespace {

/// A whole number. With `units`, one of those letters may follow, each 1024 times the last.
template <class Number>
std::optional<Number> number_from(const char* name, Number least, std::string_view units = "") {
    const char* given = std::getenv(name);
    if (given == nullptr || *given == '\0') return {};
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
    std::fprintf(stderr, "inlay: %s=%s is ignored: it must be a whole number, at least %d%s\n",
                 name, given, int(least), units.empty() ? "" : ", perhaps with K, M, G or T");
    return {};
}

Settings read_settings() {
    const char* scheduler = std::getenv("INLAY_SCHED");
    return {.options = {.cpus = number_from("INLAY_CPUS", 0),
                        .gpus = number_from("INLAY_GPUS", 0),
                        .gpu_memory = number_from<std::size_t>("INLAY_GPU_MEMORY", 1, "KMGT"),
                        .tile_width = number_from<Index>("INLAY_NB", 1),
                        .scheduler = scheduler != nullptr ? scheduler : ""},
            .min_size = number_from("INLAY_MIN_SIZE", 0),
            .verbose = number_from("INLAY_VERBOSE", 0).value_or(0) > 0};
}

bool has_gpu_driver() {
    // The second is WSL's.
    return INLAY_DRIVES_GPUS &&
           (access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0);
}

}  // namespace

const Settings& settings() {
    static const auto* const read = new Settings(read_settings());  // destructors may call BLAS
    return *read;
}

// On cores alone, a threaded BLAS is as fast as the task graph.
bool may_tile() {
    static const bool may =
        settings().min_size || (settings().options.gpus != 0 && has_gpu_driver());
    return may;
}

}  // namespace inlay::drop_in
