#include "tests/runtime/fake_cuda.hpp"

#include <cublas_v2.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>
#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace inlay::test::fake_cuda {
namespace {

constexpr std::size_t gpu_memory = std::size_t{4} << 30;

/// A file in memory, which is mapped once for the program and once for the GPU.
struct Allocation {
    cudaMemoryType type;
    int device;
    std::size_t bytes;
    pid_t process;
    int file;
    std::byte* for_gpu = nullptr;
};
static_assert(sizeof(Allocation) <= sizeof(cudaIpcMemHandle_t));

std::recursive_mutex state_mutex;
Machine installed;
Record recorded;
std::map<const std::byte*, Allocation, std::greater<>> allocations;
std::vector<std::function<void()>> late_copies;
std::array<char, 16> streams;  // one for each GPU
thread_local int current = 0;

cudaError_t needs_context() {
    const std::scoped_lock lock(state_mutex);
    recorded.with_context.insert(current);
    return cudaSuccess;
}

const std::pair<const std::byte* const, Allocation>* holder_of(const void* data) {
    const auto* const byte = static_cast<const std::byte*>(data);
    const auto found = allocations.lower_bound(byte);
    const bool inside = found != allocations.end() && byte < found->first + found->second.bytes;
    return inside ? &*found : nullptr;
}

int gpu_holding(const void* data) {
    const auto* const holder = holder_of(data);
    return holder != nullptr && holder->second.type == cudaMemoryTypeDevice ? holder->second.device
                                                                            : -1;
}

int gpu_running(cudaStream_t stream) {
    const bool is_default = stream == nullptr || stream == cudaStreamPerThread;
    return is_default ? current : int(reinterpret_cast<char*>(stream) - streams.data());
}

void* map_twice(Allocation made) {
    const auto map = [&](bool open) {
        return static_cast<std::byte*>(mmap(nullptr, made.bytes,
                                            open ? PROT_READ | PROT_WRITE : PROT_NONE, MAP_SHARED,
                                            made.file, 0));
    };
    std::byte* const data =
        map(made.type == cudaMemoryTypeHost ||
            (made.type == cudaMemoryTypeManaged && installed.cores_share_managed_memory));
    made.for_gpu = map(true);
    allocations.emplace(data, made);
    return data;
}

cudaError_t allocate(void** data, std::size_t bytes, cudaMemoryType type) {
    const std::scoped_lock lock(state_mutex);
    const int file = memfd_create("fake CUDA", 0);
    if (ftruncate(file, off_t(bytes)) != 0) return cudaErrorMemoryAllocation;
    *data = map_twice({type, current, bytes, getpid(), file});
    if (type == cudaMemoryTypeDevice) {
        std::size_t& peak = recorded.peak_held[current];
        peak = std::max(peak, recorded.held[current] += bytes);
        ++recorded.allocations;
    }
    return needs_context();
}

cudaError_t end_copies() {
    const std::scoped_lock lock(state_mutex);
    for (const auto& copy : std::exchange(late_copies, {})) copy();
    return needs_context();
}

cudaError_t release(void* data) {
    const std::scoped_lock lock(state_mutex);
    end_copies();
    if (const auto taken = allocations.extract(static_cast<std::byte*>(data))) {
        const Allocation& gone = taken.mapped();
        if (gone.type == cudaMemoryTypeDevice && gone.process == getpid())
            recorded.held[gone.device] -= gone.bytes;
        munmap(data, gone.bytes);
        munmap(gone.for_gpu, gone.bytes);
        close(gone.file);
    }
    return cudaSuccess;
}

cudaError_t copy(void* to, const void* from, std::size_t bytes) {
    const std::scoped_lock lock(state_mutex);
    const std::pair link{gpu_holding(from), gpu_holding(to)};
    if (link.first >= 0 && link.second >= 0 && link.first != link.second)
        recorded.bytes_between_gpus += bytes;
    if (installed.lossy_links.contains(link)) return cudaSuccess;
    late_copies.emplace_back([=] { std::memcpy(on_gpu(to), on_gpu(from), bytes); });
    return installed.copies_late ? cudaSuccess : end_copies();
}

cudaError_t copy_lines(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                       std::size_t width, std::size_t lines) {
    if (std::max(to_pitch, from_pitch) > INT_MAX) return cudaErrorInvalidPitchValue;
    for (std::size_t line = 0; line < lines; ++line) {
        copy(static_cast<std::byte*>(to) + line * to_pitch,
             static_cast<const std::byte*>(from) + line * from_pitch, width);
    }
    return cudaSuccess;
}

cudaError_t copy_lines(const cudaMemcpy3DPeerParms& how) {
    return copy_lines(how.dstPtr.ptr, how.dstPtr.pitch, how.srcPtr.ptr, how.srcPtr.pitch,
                      how.extent.width, how.extent.height);
}

}  // namespace

void install(const Machine& machine) {
    const std::scoped_lock lock(state_mutex);
    installed = machine;
    const auto held = recorded.held;
    recorded = {};
    recorded.peak_held = recorded.held = held;
}

Record record() {
    const std::scoped_lock lock(state_mutex);
    return recorded;
}

void* on_gpu(const void* data) {
    const std::scoped_lock lock(state_mutex);
    const auto* const holder = holder_of(data);
    if (holder == nullptr) return const_cast<void*>(data);
    return holder->second.for_gpu + (static_cast<const std::byte*>(data) - holder->first);
}

cudaStream_t stream_of(int device) {
    return reinterpret_cast<cudaStream_t>(&streams.at(device));
}

}  // namespace inlay::test::fake_cuda

using namespace inlay::test::fake_cuda;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name,readability-named-parameter)
extern "C" {

cudaError_t cudaGetLastError() {
    return cudaSuccess;
}
cudaError_t cudaGetDeviceCount(int* count) {
    return *count = installed.gpus, cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    *properties = {};
    std::strcpy(properties->name, "Fake");
    properties->uuid.bytes[0] = char(device);
    properties->totalGlobalMem = gpu_memory;
    properties->concurrentKernels = 1;
    return cudaSuccess;
}
cudaError_t cudaDeviceGetPCIBusId(char*, int, int) {
    return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
    const std::map<cudaDeviceAttr, int> values{
        {cudaDevAttrComputeMode, cudaComputeModeDefault},
        {cudaDevAttrClockRate, 1000000},
        {cudaDevAttrMemoryClockRate, 1000000},
        {cudaDevAttrConcurrentManagedAccess, int(installed.cores_share_managed_memory)}};
    return *value = values.contains(which) ? values.at(which) : 8, cudaSuccess;
}
cudaError_t cudaGetDevice(int* device) {
    return *device = current, cudaSuccess;
}
cudaError_t cudaSetDevice(int device) {
    return current = device, needs_context();
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) {
    return installed.without_kernels.contains(current) ? cudaErrorUnsupportedPtxVersion
                                                       : needs_context();
}
cudaError_t cudaDeviceCanAccessPeer(int* can, int, int) {
    return *can = 1, cudaSuccess;
}
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) {
    return needs_context();
}
cudaError_t cudaDeviceDisablePeerAccess(int) {
    return needs_context();
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
    *total = gpu_memory;
    *free = gpu_memory - record().held[current];
    return needs_context();
}
cudaError_t cudaMalloc(void** data, size_t bytes) {
    return allocate(data, bytes, cudaMemoryTypeDevice);
}
cudaError_t cudaMallocManaged(void** data, size_t bytes, unsigned) {
    return allocate(data, bytes, cudaMemoryTypeManaged);
}
cudaError_t cudaHostAlloc(void** data, size_t bytes, unsigned) {
    return allocate(data, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaFree(void* data) {
    return release(data);
}
cudaError_t cudaFreeHost(void* data) {
    return release(data);
}
cudaError_t cudaHostRegister(void*, size_t, unsigned) {
    return needs_context();
}
cudaError_t cudaHostUnregister(void*) {
    return needs_context();
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* data) {
    const std::scoped_lock lock(state_mutex);
    *found = {};
    if (const auto* const holder = holder_of(data)) {
        found->type = holder->second.type;
        found->device = holder->second.device;
    }
    return cudaSuccess;
}
cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* data) {
    const std::scoped_lock lock(state_mutex);
    std::memcpy(handle, &holder_of(data)->second, sizeof(Allocation));
    return cudaSuccess;
}
cudaError_t cudaIpcOpenMemHandle(void** data, cudaIpcMemHandle_t handle, unsigned) {
    const std::scoped_lock lock(state_mutex);
    Allocation theirs{};
    std::memcpy(static_cast<void*>(&theirs), &handle, sizeof theirs);
    const std::string path =
        "/proc/" + std::to_string(theirs.process) + "/fd/" + std::to_string(theirs.file);
    theirs.file = open(path.c_str(), O_RDWR);
    if (theirs.file < 0) return cudaErrorMapBufferObjectFailed;
    return *data = map_twice(theirs), needs_context();
}
cudaError_t cudaIpcCloseMemHandle(void* data) {
    return release(data);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
    return copy(to, from, bytes), end_copies();
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t) {
    return copy(to, from, bytes);
}
cudaError_t cudaMemcpyPeerAsync(void* to, int, const void* from, int, size_t bytes, cudaStream_t) {
    return copy(to, from, bytes);
}
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t lines, cudaMemcpyKind) {
    return copy_lines(to, to_pitch, from, from_pitch, width, lines);
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t lines, cudaMemcpyKind, cudaStream_t) {
    return copy_lines(to, to_pitch, from, from_pitch, width, lines);
}
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* how, cudaStream_t) {
    return copy_lines(*how);
}
cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t) {
    return std::memset(on_gpu(data), value, bytes), cudaSuccess;
}
cudaError_t cudaMemset2DAsync(void* data, size_t pitch, int value, size_t width, size_t lines,
                              cudaStream_t) {
    const std::vector<char> line(width, char(value));
    return copy_lines(data, pitch, line.data(), 0, width, lines);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int*, int*) {
    return cudaSuccess;
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
    return *stream = stream_of(current), needs_context();
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) {
    return *stream = stream_of(current), needs_context();
}
cudaError_t cudaStreamDestroy(cudaStream_t) {
    return cudaSuccess;
}
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
    if (!installed.knows_a_streams_gpu) return cudaErrorCallRequiresNewerDriver;
    return *device = gpu_running(stream), cudaSuccess;
}
cudaError_t cudaStreamQuery(cudaStream_t) {
    return needs_context(), installed.streams_are_busy ? cudaErrorNotReady : cudaSuccess;
}
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) {
    return cudaSuccess;
}
cudaError_t cudaStreamSynchronize(cudaStream_t) {
    return end_copies();
}
cudaError_t cudaDeviceSynchronize() {
    return end_copies();
}

// An event is only the number of its GPU.
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
    return *event = reinterpret_cast<cudaEvent_t>(stream_of(current)), needs_context();
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    const std::scoped_lock lock(state_mutex);
    if (gpu_running(reinterpret_cast<cudaStream_t>(event)) != gpu_running(stream))
        return cudaErrorInvalidResourceHandle;
    return recorded.marked.insert(current), needs_context();
}
cudaError_t cudaEventQuery(cudaEvent_t) {
    const std::scoped_lock lock(state_mutex);
    return late_copies.empty() ? cudaSuccess : cudaErrorNotReady;
}
cudaError_t cudaEventSynchronize(cudaEvent_t) {
    const std::scoped_lock lock(state_mutex);
    return recorded.awaited.insert(current), end_copies();
}
cudaError_t cudaEventDestroy(cudaEvent_t) {
    return needs_context();
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
    return *handle = nullptr, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetStream_v2(cublasHandle_t, cudaStream_t) {
    return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) {
    return CUBLAS_STATUS_SUCCESS;
}
// The first runtime times it, and the later ones find that rate stored.
cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                            const void*, const void*, cudaDataType, int, const void*, cudaDataType,
                            int, const void*, void*, cudaDataType, int, cublasComputeType_t,
                            cublasGemmAlgo_t) {
    return usleep(5000), CUBLAS_STATUS_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name,readability-named-parameter)
