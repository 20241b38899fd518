#include "interfaces/drop_in/common/settings.hpp"

#include <unistd.h>

#include <cstdio>

#include "runtime/base/variables.hpp"

namespace inlay::drop_in {
namespace {

Settings read_settings() {
    const auto report = [](const std::string& text) {
        std::fprintf(stderr, "inlay: %s\n", text.c_str());
    };
    const char* scheduler = std::getenv("INLAY_SCHED");
    return {.options = with_variables({.scheduler = scheduler != nullptr ? scheduler : ""}, report),
            .min_size = number_from("INLAY_MIN_SIZE", 0, report),
            .verbose = number_from("INLAY_VERBOSE", 0, report).value_or(0) > 0,
            .report = number_from("INLAY_REPORT", 1, report)};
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
