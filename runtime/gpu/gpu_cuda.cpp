#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <optional>

#include "runtime/base/error.hpp"
#include "runtime/base/loaded_libraries.hpp"
#include "runtime/gpu/cuda_stream.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/gpu/kernel_probe.hpp"

namespace inlay::gpu {
namespace {

constexpr int oldest_architecture = 8;  // the panel kernel uses Ampere's warp reductions

std::atomic<std::uint64_t> opened_devices = 0;  // a bit for each

/// For a call that any context will serve.
int an_opened_device() {
    int current = 0;
    cudaGetDevice(&current);
    const std::uint64_t opened = opened_devices;
    return opened == 0 || (opened >> current & 1) != 0 ? current : std::countr_zero(opened);
}

bool driver_is_loaded() {
    static std::atomic<bool> loaded = false;
    if (loaded) return true;
    // The search takes longer than a tiny call, so it is made only when libraries have come.
    thread_local unsigned long long loads_searched = 0;
    const unsigned long long loads = library_loads();
    if (std::exchange(loads_searched, loads) != loads && is_loaded("libcuda.so")) loaded = true;
    return loaded;
}

struct Mark {
    int device;
    std::shared_ptr<CUevent_st> event;
};

/// An idle stream needs none.
void add_mark(std::vector<Mark>& marks, int device, cudaStream_t stream) {
    const auto add = [&] {
        if (cudaStreamQuery(stream) == cudaSuccess) return;
        const std::shared_ptr<CUevent_st> event(make_event(), [device](cudaEvent_t used) {
            succeeds_on(device, [&] { return cudaEventDestroy(used); });
        });
        check(cudaEventRecord(event.get(), stream), "marking the caller's stream");
        marks.push_back({device, event});
    };
    on_device(device, std::ref(add));
}

/// Toolkits and drivers before 12.8 do not say.
std::optional<int> device_of([[maybe_unused]] cudaStream_t stream) {
#if CUDART_VERSION >= 12080
    int device = 0;
    if (cudaStreamGetDevice(stream, &device) == cudaSuccess) return device;
    cudaGetLastError();
#endif
    return {};
}

/// A stream takes only the events of its own GPU, so each GPU that it may be on is tried.
void mark_on_its_device(std::vector<Mark>& marks, cudaStream_t stream, std::uint64_t in_use) {
    if (const auto device = device_of(stream)) return add_mark(marks, *device, stream);
    int current = 0;
    check(cudaGetDevice(&current), "finding the current GPU");
    // Only this thread finds these, and only on its current GPU.
    if (stream == cudaStreamLegacy || stream == cudaStreamPerThread) in_use = 0;
    for (; in_use != 0; in_use &= in_use - 1) {
        try {
            return add_mark(marks, std::countr_zero(in_use), stream);
        } catch (const Error&) {
            continue;
        }
    }
    add_mark(marks, current, stream);
}

int attribute(cudaDeviceAttr which, int device) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "reading a GPU's properties");
    return value;
}

/// From the data sheet's quantities, with the shares of its peaks that an H100 sustains. GEMM's
/// rates stand only until they are measured.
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
    const auto uuid = std::bit_cast<std::array<unsigned char, 16>>(properties.uuid);
    return {id,
            fmt::format("{:02x}", fmt::join(uuid, "")),
            properties.name,
            address.data(),
            estimate_rates(id),
            properties.major == 9 && properties.minor == 0};
}

}  // namespace

Inventory inventory(int most) {
    Inventory found;
    try {
        int count = 0;
        check(cudaGetDeviceCount(&count), "CUDA");
        found.counted = std::min(count, most);
        for (int id = 0; id < found.counted; ++id) found.devices.push_back(describe(id));
        if (count > most) {
            found.problem = fmt::format(
                "{} of the {} visible GPUs cannot be used: this StarPU was built for {} "
                "(--enable-maxcudadev)",
                count - most, count, most);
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
    std::size_t free = 0;
    std::size_t total = 0;
    on_device(device.id, [&] {
        check(cudaMemGetInfo(&free, &total), "opening it");
        check(load_a_kernel(), "loading Inlay's kernels");
    });
    opened_devices |= std::uint64_t{1} << device.id;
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

void make_current(const Device& device) {
    cudaSetDevice(device.id);
}

MemoryPool::Source memory_source(const Device& device) {
    const auto allocate = [id = device.id](std::size_t bytes) {
        void* data = nullptr;
        return succeeds_on(id, [&] { return cudaMalloc(&data, bytes); }) ? data : nullptr;
    };
    return {allocate, [id = device.id](void* data, std::size_t /*bytes*/) {
                succeeds_on(id, [&] { return cudaFree(data); });
            }};
}

MemoryPool::Source mapped_memory_source(const Device& device) {
    const auto allocate = [id = device.id](std::size_t bytes) {
        constexpr unsigned flags = cudaHostAllocMapped | cudaHostAllocPortable;
        void* data = nullptr;
        return succeeds_on(id, [&] { return cudaHostAlloc(&data, bytes, flags); }) ? data : nullptr;
    };
    return {allocate, [id = device.id](void* data, std::size_t /*bytes*/) {
                succeeds_on(id, [&] { return cudaFreeHost(data); });
            }};
}

bool pin(void* data, std::size_t bytes) {
    return succeeds_on(an_opened_device(),
                       [&] { return cudaHostRegister(data, bytes, cudaHostRegisterPortable); });
}

void unpin(void* data) {
    succeeds_on(an_opened_device(), [&] { return cudaHostUnregister(data); });
}

Address locate(const void* data) {
    if (!driver_is_loaded()) return {};
    cudaPointerAttributes found{};
    if (cudaPointerGetAttributes(&found, data) != cudaSuccess) cudaGetLastError();
    switch (found.type) {
        case cudaMemoryTypeDevice:
            return {Address::Kind::device, found.device, false};
        case cudaMemoryTypeManaged:
            return {Address::Kind::managed, found.device,
                    attribute(cudaDevAttrConcurrentManagedAccess, found.device) != 0};
        case cudaMemoryTypeHost:
            return {Address::Kind::pinned, found.device};
        default:
            return {Address::Kind::pageable, found.device};
    }
}

std::function<void()> mark(void* callers_stream, const std::vector<int>& devices) {
    std::uint64_t in_use = opened_devices;
    for (const int device : devices) in_use |= std::uint64_t{1} << device;
    std::vector<Mark> marks;
    if (callers_stream != nullptr)
        mark_on_its_device(marks, static_cast<cudaStream_t>(callers_stream), in_use);
    for (; callers_stream == nullptr && in_use != 0; in_use &= in_use - 1)
        add_mark(marks, std::countr_zero(in_use), nullptr);
    if (marks.empty()) return [] {};
    return [marks] {
        for (const Mark& mark : marks) {
            on_device(mark.device, [&] {
                check(cudaEventSynchronize(mark.event.get()), "waiting for the caller's stream");
            });
        }
    };
}

void copy_to_host(void* target, const void* source, std::size_t bytes) {
    on_device(locate(source).device, [&] {
        check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, cudaStreamPerThread),
              "reading GPU memory");
        check(cudaStreamSynchronize(cudaStreamPerThread), "reading GPU memory");
    });
}

StreamPtr make_worker_stream(void* worker_stream, bool urgent) {
    return std::make_shared<Stream>(static_cast<cudaStream_t>(worker_stream), make_stream(urgent));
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

Milestone milestone(Stream& stream) {
    return stream.milestone();
}

void clear(Stream& stream, void* data, std::size_t pitch, std::size_t width, std::size_t lines) {
    if (pitch <= largest_pitch) {
        cudaMemset2DAsync(data, pitch, 0, width, lines, stream.handle());
        return;
    }
    for (std::size_t line = 0; line < lines; ++line)
        cudaMemsetAsync(static_cast<std::byte*>(data) + line * pitch, 0, width, stream.handle());
}

void copy_lines(Stream& stream, void* target, std::size_t target_pitch, const void* source,
                std::size_t source_pitch, std::size_t width, std::size_t lines) {
    const bool dense = target_pitch == width && source_pitch == width;
    if (!dense && std::max(target_pitch, source_pitch) > largest_pitch) {
        for (std::size_t line = 0; line < lines; ++line) {
            copy_lines(stream, static_cast<std::byte*>(target) + line * target_pitch, width,
                       static_cast<const std::byte*>(source) + line * source_pitch, width, width,
                       1);
        }
        return;
    }
    check(dense ? cudaMemcpyAsync(target, source, width * lines, cudaMemcpyDefault, stream.handle())
                : cudaMemcpy2DAsync(target, target_pitch, source, source_pitch, width, lines,
                                    cudaMemcpyDefault, stream.handle()),
          "copying to or from a GPU");
}

void wait_for(Stream& stream) {
    check(cudaStreamSynchronize(stream.handle()), "waiting for a stream");
}

void end_task(Stream& stream) {
    stream.join_worker_stream();
}

}  // namespace inlay::gpu
