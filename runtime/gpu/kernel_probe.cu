#include <cuda_runtime.h>

#include "runtime/gpu/kernel_probe.hpp"

namespace inlay::gpu {
namespace {

__global__ void empty_kernel() {}

}  // namespace

cudaError_t load_a_kernel() {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(empty_kernel));
}

}  // namespace inlay::gpu
