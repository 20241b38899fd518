// Presents the first real card as $INLAY_TEST_PARTS GPUs, so that the code for several GPUs runs
// with real kernels. The parts share one context, so the ledger has to tell their memories and
// streams apart. Its links' speeds mean nothing.

#include <algorithm>

#include "runtime/gpu/cuda_stream.hpp"
#include "runtime/gpu/launch.hpp"
#include "tests/stand_in/interposing.hpp"
#include "tests/stand_in/ledger.hpp"

namespace inlay::test::split_card {
namespace {

constexpr int card = 0;
const int part_count = std::max(1, number_in_environment("INLAY_TEST_PARTS", 2));

/// A stream is entered as one byte at its handle.
Ledger& streams() {
    static Ledger& only = *new Ledger;
    return only;
}

cudaError_t adopt(cudaError_t status, const cudaStream_t* made) {
    if (status == cudaSuccess) {
        streams().enter(
            {reinterpret_cast<const std::byte*>(*made), 1, cudaMemoryTypeDevice, current_gpu});
    }
    return status;
}

int part_of(cudaStream_t stream) {
    const std::optional<Allocation> found = streams().find(stream);
    return found ? found->gpu : current_gpu;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
    const cudaError_t status = hidden_by<cudaGetDeviceCount>()(count);
    if (status == cudaSuccess && *count > 0) *count = part_count;
    return status;
}
cudaError_t cudaGetDevice(int* part) {
    *part = current_gpu;
    return cudaSuccess;
}
cudaError_t cudaSetDevice(int part) {
    if (part != std::clamp(part, 0, part_count - 1)) return cudaErrorInvalidDevice;
    current_gpu = part;
    return hidden_by<cudaSetDevice>()(card);
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int part) {
    const cudaError_t status = hidden_by<cudaGetDeviceProperties>()(properties, card);
    properties->totalGlobalMem /= part_count;
    properties->uuid.bytes[0] = char(part);  // or ranks would take the parts for one shared GPU
    return status;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
    return hidden_by<cudaDeviceGetAttribute>()(value, which, card);
}
cudaError_t cudaDeviceGetPCIBusId(char* address, int length, int) {
    return hidden_by<cudaDeviceGetPCIBusId>()(address, length, card);
}
cudaError_t cudaDeviceCanAccessPeer(int* can, int part, int peer) {
    *can = int(part != peer);
    return cudaSuccess;
}
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) {
    return cudaSuccess;
}
cudaError_t cudaDeviceDisablePeerAccess(int) {
    return cudaSuccess;
}

// What the context and other processes hold is charged to all parts alike.
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
    std::size_t undivided = 0;
    const cudaError_t status = hidden_by<cudaMemGetInfo>()(&undivided, total);
    for (int part = 0; part < part_count; ++part) undivided += ledger().held_on(part);
    const std::size_t share = undivided / part_count;
    *free = share - std::min(share, ledger().held_on(current_gpu));
    *total /= part_count;
    return status;
}
cudaError_t cudaMalloc(void** data, size_t bytes) {
    const cudaError_t status = hidden_by<cudaMalloc>()(data, bytes);
    if (status == cudaSuccess && bytes > 0)
        ledger().enter({static_cast<std::byte*>(*data), bytes, cudaMemoryTypeDevice, current_gpu});
    return status;
}
cudaError_t cudaFree(void* data) {
    ledger().strike(data);
    return hidden_by<cudaFree>()(data);
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* data) {
    const cudaError_t status = hidden_by<cudaPointerGetAttributes>()(attributes, data);
    if (const auto found = ledger().find(data)) attributes->device = found->gpu;
    return status;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    return adopt(hidden_by<cudaStreamCreate>()(stream), stream);
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    return adopt(hidden_by<cudaStreamCreateWithFlags>()(stream, flags), stream);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
    return adopt(hidden_by<cudaStreamCreateWithPriority>()(stream, flags, priority), stream);
}
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* part) {
    *part = part_of(stream);
    return cudaSuccess;
}

cudaError_t cudaMemcpyPeerAsync(void* to, int target, const void* from, int source, size_t bytes,
                                cudaStream_t stream) {
    ledger().require_peers(to, target, from, source);
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
}
cudaError_t cudaMemcpyPeer(void* to, int target, const void* from, int source, size_t bytes) {
    const cudaError_t status = cudaMemcpyPeerAsync(to, target, from, source, bytes, nullptr);
    return status == cudaSuccess ? cudaStreamSynchronize(nullptr) : status;
}
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* how, cudaStream_t stream) {
    if (how->extent.depth != 1) return cudaErrorNotSupported;
    ledger().require_peers(how->dstPtr.ptr, how->dstDevice, how->srcPtr.ptr, how->srcDevice);
    return cudaMemcpy2DAsync(how->dstPtr.ptr, how->dstPtr.pitch, how->srcPtr.ptr, how->srcPtr.pitch,
                             how->extent.width, how->extent.height, cudaMemcpyDefault, stream);
}
cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* how) {
    const cudaError_t status = cudaMemcpy3DPeerAsync(how, nullptr);
    return status == cudaSuccess ? cudaStreamSynchronize(nullptr) : status;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

}  // namespace inlay::test::split_card

void inlay::gpu::intercept_launch(Stream& stream, const detail::Body& body,
                                  std::span<const Block<std::byte>> operands, bool collective) {
    using namespace test;
    const int part = split_card::part_of(stream.handle());
    require_current(part, "a stream");
    for (const Block<std::byte>& operand : operands)
        ledger().require_on(part, operand.data, "a kernel");
    // The card may itself be the stand-in.
    if (const auto below = hidden_by<intercept_launch>())
        return below(stream, body, operands, collective);
    body(operands.data(), &stream);
}
