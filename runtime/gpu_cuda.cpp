#include <dlfcn.h>
#include <fmt/format.h>
#include <starpu.h>

#include <array>
#include <span>

#include "runtime/cuda_stream.hpp"
#include "runtime/error.hpp"
#include "runtime/gpu.hpp"

namespace inlay::gpu {
namespace {

constexpr int oldest_architecture = 8;  // the panel kernel uses Ampere's warp reductions

int attribute(cudaDeviceAttr which, int device) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "reading a GPU's properties");
    return value;
}

/// From the data sheet's quantities. The factors are what an H100 sustains of its peaks.
DeviceRates estimate_rates(int device) {
    const double cycles = 1e3 * attribute(cudaDevAttrClockRate, device) *
                          attribute(cudaDevAttrMultiProcessorCount, device);
    const double fp32 = 0.8 * 256 * cycles;
    // Cards with FP64 at half rate double it on their tensor cores.
    const int fp64_ratio = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, device);
    const double bus_bytes = attribute(cudaDevAttrGlobalMemoryBusWidth, device) / 8.0;
    return {.fp64 = fp64_ratio <= 2 ? fp32 : fp32 / fp64_ratio,
            .fp32 = fp32,
            .fp16 = (fp64_ratio <= 2 ? 12 : 2) * fp32,
            .bandwidth = 0.7 * 2e3 * attribute(cudaDevAttrMemoryClockRate, device) * bus_bytes,
            .task_latency = 20e-6,
            .step_latency = 2.5e-6};
}

Device describe(int id) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, id), "reading a GPU's properties");
    std::array<char, 32> address{};
    check(cudaDeviceGetPCIBusId(address.data(), address.size(), id), "locating a GPU");
    const auto uuid = std::as_bytes(std::span(properties.uuid.bytes));
    return {id, fmt::format("{:02x}", fmt::join(uuid, "")), properties.name, address.data(),
            estimate_rates(id)};
}

}  // namespace

Inventory inventory() {
    Inventory found;
    try {
        int count = 0;
        check(cudaGetDeviceCount(&count), "CUDA");
        for (int id = 0; id < std::min(count, STARPU_MAXCUDADEVS); ++id) {
            found.devices.push_back(describe(id));
        }
    } catch (const Error& error) {
        found.problem = error.what();
    }
    return found;
}

std::size_t open(const Device& device) {
    if (attribute(cudaDevAttrComputeCapabilityMajor, device.id) < oldest_architecture) {
        fail(Fault::device, "its compute capability is below {}.0", oldest_architecture);
    }
    const DeviceScope scope(device.id);
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "opening it");
    return free;
}

std::string library_versions() {
    int major = 0;
    int minor = 0;
    cublasGetProperty(MAJOR_VERSION, &major);
    cublasGetProperty(MINOR_VERSION, &minor);
    return fmt::format("CUDA {}.{}, cuBLAS {}.{}", CUDART_VERSION / 1000,
                       CUDART_VERSION % 1000 / 10, major, minor);
}

MemoryPool::Source memory_source(const Device& device) {
    const auto allocate = [id = device.id](std::size_t bytes) -> void* {
        const DeviceScope scope(id);
        void* data = nullptr;
        if (cudaMalloc(&data, bytes) == cudaSuccess) return data;
        cudaGetLastError();
        return nullptr;
    };
    return {allocate, [](void* data, std::size_t /*bytes*/) { cudaFree(data); }};
}

bool pin(void* data, std::size_t bytes) {
    if (cudaHostRegister(data, bytes, cudaHostRegisterPortable) == cudaSuccess) return true;
    cudaGetLastError();
    return false;
}

void unpin(void* data) {
    if (cudaHostUnregister(data) != cudaSuccess) cudaGetLastError();
}

Address locate(const void* data) {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (driver == nullptr) return {};
    dlclose(driver);
    cudaPointerAttributes found{};
    if (cudaPointerGetAttributes(&found, data) != cudaSuccess) cudaGetLastError();
    return {found.type == cudaMemoryTypeDevice    ? Address::Kind::device
            : found.type == cudaMemoryTypeManaged ? Address::Kind::managed
            : found.type == cudaMemoryTypeHost    ? Address::Kind::pinned
                                                  : Address::Kind::pageable,
            found.device};
}

std::function<void()> mark(void* callers_stream) {
    cudaEvent_t made = nullptr;
    check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "making an event");
    const std::shared_ptr<CUevent_st> event(made, cudaEventDestroy);
    check(cudaEventRecord(made, static_cast<cudaStream_t>(callers_stream)),
          "marking the caller's stream");
    return [event] { check(cudaEventSynchronize(event.get()), "waiting for the caller's stream"); };
}

void copy_to_host(void* target, const void* source, std::size_t bytes) {
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, cudaStreamPerThread),
          "reading GPU memory");
    check(cudaStreamSynchronize(cudaStreamPerThread), "reading GPU memory");
}

StreamPtr make_worker_stream(bool urgent) {
    return std::make_shared<Stream>(starpu_cuda_get_local_stream(), urgent);
}

CUstream_st* cuda_stream(Stream& stream) {
    return stream.handle();
}

cublasContext* cublas_handle(Stream& stream) {
    return stream.cublas();
}

Stamp stamp(Stream& stream) {
    return stream.stamp();
}

void clear(Stream& stream, void* data, std::size_t pitch, std::size_t width, std::size_t lines) {
    cudaMemset2DAsync(data, pitch, 0, width, lines, stream.handle());
}

void end_task(Stream& stream) {
    stream.join_worker_stream();
}

}  // namespace inlay::gpu
