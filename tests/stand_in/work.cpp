// What streams are given to do: copies, tasks' bodies, and the GEMM that times a new card.

#include <cublas_v2.h>

#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

#include "runtime/base/float_mode.hpp"
#include "runtime/gpu/cuda_stream.hpp"
#include "runtime/gpu/launch.hpp"
#include "tests/stand_in/devices.hpp"

struct cublasContext {  // NOLINT(readability-identifier-naming)
    int gpu;
    cudaStream_t stream;
};

namespace inlay::test::stand_in {
namespace {

cudaError_t copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                 std::size_t width, std::size_t lines, cudaStream_t stream) {
    if (std::max(to_pitch, from_pitch) > gpu::largest_pitch) return cudaErrorInvalidPitchValue;
    if (lines > 1 && std::min(to_pitch, from_pitch) < width) return cudaErrorInvalidPitchValue;
    if (width == 0 || lines == 0) return cudaSuccess;
    const auto source = ledger().owner(from, (lines - 1) * from_pitch + width, "a copy");
    const auto target = ledger().owner(to, (lines - 1) * to_pitch + width, "a copy");
    const int gpu = gpu_of(stream);
    // StarPU makes its blocking copies from any thread, on whichever default stream that has.
    // Another rank's outbox has been mapped for this GPU, which may copy it to the host.
    const bool is_imported = source && !target && ledger().find(from).value().imported;
    if (stream != nullptr && (source || target) && source != gpu && target != gpu && !is_imported)
        misuse("a copy on GPU %d uses memory of GPU %d", gpu, source ? *source : *target);
    if (source && target && source != target) {
        note([&](Record& record) { record.bytes_between_gpus += width * lines; });
        if (machine().lossy_links.contains({*source, *target})) return cudaSuccess;
    }
    enqueue(stream, [=] {
        with_memory_of({source.value_or(gpu), target.value_or(gpu)}, [&] {
            for (std::size_t line = 0; line < lines; ++line) {
                std::memcpy(static_cast<std::byte*>(to) + line * to_pitch,
                            static_cast<const std::byte*>(from) + line * from_pitch, width);
            }
        });
    });
    return cudaSuccess;
}

cudaError_t set(void* data, std::size_t pitch, int value, std::size_t width, std::size_t lines,
                cudaStream_t stream) {
    if (pitch > gpu::largest_pitch) return cudaErrorInvalidPitchValue;
    const int gpu = gpu_of(stream);
    ledger().require_on(gpu, data, "a memset");
    enqueue(stream, [=] {
        with_memory_of({gpu}, [&] {
            for (std::size_t line = 0; line < lines; ++line)
                std::memset(static_cast<std::byte*>(data) + line * pitch, value, width);
        });
    });
    return cudaSuccess;
}

cudaError_t awaited(cudaError_t queued) {
    return queued == cudaSuccess ? cudaStreamSynchronize(nullptr) : queued;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream) {
    return copy(to, 0, from, 0, bytes, 1, stream);
}
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
    return awaited(copy(to, 0, from, 0, bytes, 1, nullptr));
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t lines, cudaMemcpyKind, cudaStream_t stream) {
    return copy(to, to_pitch, from, from_pitch, width, lines, stream);
}
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t lines, cudaMemcpyKind) {
    return awaited(copy(to, to_pitch, from, from_pitch, width, lines, nullptr));
}
cudaError_t cudaMemcpyPeerAsync(void* to, int target, const void* from, int source, size_t bytes,
                                cudaStream_t stream) {
    ledger().require_peers(to, target, from, source);
    return copy(to, 0, from, 0, bytes, 1, stream);
}
cudaError_t cudaMemcpyPeer(void* to, int target, const void* from, int source, size_t bytes) {
    return awaited(cudaMemcpyPeerAsync(to, target, from, source, bytes, nullptr));
}
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* how, cudaStream_t stream) {
    if (how->extent.depth != 1) return cudaErrorNotSupported;
    ledger().require_peers(how->dstPtr.ptr, how->dstDevice, how->srcPtr.ptr, how->srcDevice);
    return copy(how->dstPtr.ptr, how->dstPtr.pitch, how->srcPtr.ptr, how->srcPtr.pitch,
                how->extent.width, how->extent.height, stream);
}
cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* how) {
    return awaited(cudaMemcpy3DPeerAsync(how, nullptr));
}
cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream) {
    return set(data, 0, value, bytes, 1, stream);
}
cudaError_t cudaMemset(void* data, int value, size_t bytes) {
    return set(data, 0, value, bytes, 1, nullptr);
}
cudaError_t cudaMemset2DAsync(void* data, size_t pitch, int value, size_t width, size_t lines,
                              cudaStream_t stream) {
    return set(data, pitch, value, width, lines, stream);
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
    *handle = new cublasContext{current_gpu, nullptr};
    return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    if (const int gpu = gpu_of(stream); gpu != handle->gpu)
        misuse("a cuBLAS handle of GPU %d is given a stream of GPU %d", handle->gpu, gpu);
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) {
    return CUBLAS_STATUS_SUCCESS;
}
// Only gpu::measure calls it, and reads no result. The time makes a card of about 20 Tflop/s.
cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t, cublasOperation_t, int m,
                            int n, int k, const void*, const void* a, cudaDataType, int,
                            const void* b, cudaDataType, int, const void*, void* c, cudaDataType,
                            int, cublasComputeType_t, cublasGemmAlgo_t) {
    require_current(handle->gpu, "a cuBLAS handle");
    for (const void* operand : {a, b, static_cast<const void*>(c)})
        ledger().require_on(handle->gpu, operand, "a GEMM");
    const std::chrono::duration<double> time(1e-13 * m * n * k);
    enqueue(handle->stream, [time] { std::this_thread::sleep_for(time); });
    return CUBLAS_STATUS_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

}  // namespace inlay::test::stand_in

void inlay::gpu::intercept_launch(Stream& stream, const detail::Body& body,
                                  std::span<const Block<std::byte>> operands, bool collective) {
    using namespace test;
    const int gpu = stand_in::gpu_of(stream.handle());
    require_current(gpu, "a stream");
    for (const Block<std::byte>& operand : operands) {
        if (operand.rows == 0 || operand.cols == 0) continue;
        if (!ledger().find(operand.data)) misuse("a kernel on GPU %d uses pageable memory", gpu);
        ledger().require_on(gpu, operand.data, "a kernel");
    }
    const auto kernel = [gpu, body, blocks = std::vector(operands.begin(), operands.end())] {
        const RoundingScope to_nearest;
        stand_in::with_memory_of({gpu}, [&] { body(blocks.data(), nullptr); });
    };
    if (!collective && stand_in::seed != 0) return stand_in::enqueue(stream.handle(), kernel);
    cudaStreamSynchronize(stream.handle());
    kernel();
}
