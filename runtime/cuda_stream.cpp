#include "runtime/cuda_stream.hpp"

#include <algorithm>

#include "runtime/error.hpp"

namespace inlay::gpu {

void check(cudaError_t status, const char* what) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // reported here, so that it does not surface in someone else's call
    fail(status == cudaErrorMemoryAllocation ? Fault::out_of_memory : Fault::device, "{}: {}", what,
         cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* what) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        fail(Fault::device, "{}: {}", what, cublasGetStatusString(status));
    }
}

DeviceScope::DeviceScope(int device) {
    check(cudaGetDevice(&previous_), "finding the current GPU");
    check(cudaSetDevice(device), "selecting a GPU");
}

DeviceScope::~DeviceScope() {
    cudaSetDevice(previous_);
}

Stream::Stream(cudaStream_t worker_stream, bool urgent) : worker_stream_(worker_stream) {
    if (urgent) {
        int least = 0;
        int greatest = 0;
        check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "reading stream priorities");
        cudaStream_t stream = nullptr;
        check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest),
              "making a stream");
        urgent_.reset(stream);
        cudaEvent_t event = nullptr;
        check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
        joined_.reset(event);
    }
    cublasHandle_t cublas = nullptr;
    check(cublasCreate(&cublas), "starting cuBLAS");
    cublas_.reset(cublas);
    check(cublasSetStream(cublas, handle()), "starting cuBLAS");

    int device = 0;
    int shared_bytes = 0;
    check(cudaGetDevice(&device), "finding the current GPU");
    check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device),
          "counting multiprocessors");
    check(cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
          "sizing shared memory");
    shared_bytes_per_block_ = shared_bytes;

    constexpr std::size_t usual_scratch = std::size_t{32} << 20;  // 2048 x 2048 doubles
    scratch(usual_scratch);
}

void* Stream::scratch(std::size_t bytes) {
    if (bytes > scratch_bytes_) {
        scratch_bytes_ = 0;
        scratch_.reset();  // cudaFree waits for the kernels that still use it
        void* data = nullptr;
        check(cudaMalloc(&data, bytes), "allocating a task's scratch memory");
        scratch_.reset(data);
        scratch_bytes_ = bytes;
    }
    return scratch_.get();
}

void Stream::join_worker_stream() {
    if (!urgent_) return;
    check(cudaEventRecord(joined_.get(), urgent_.get()), "joining streams");
    check(cudaStreamWaitEvent(worker_stream_, joined_.get()), "joining streams");
}

}  // namespace inlay::gpu
