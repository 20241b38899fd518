#include "interfaces/drop_in/common/settings.hpp"

#include <unistd.h>

namespace inlay::drop_in {
namespace {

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
