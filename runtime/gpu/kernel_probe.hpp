#pragma once

#include <cuda_runtime_api.h>

namespace inlay::gpu {

/// On the current device, one that was compiled for the same GPUs as the codelets. It fails if the
/// build has no code for this GPU, or only PTX that is too new for the driver.
cudaError_t load_a_kernel();

}  // namespace inlay::gpu
