#include "runtime/gpu/cuda_stream.hpp"

#include <algorithm>
#include <future>

#include "runtime/base/clock.hpp"
#include "runtime/base/error.hpp"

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

void on_device(int device, const std::function<void()>& work) {
    int current = 0;
    check(cudaGetDevice(&current), "finding the current GPU");
    if (current == device) return work();
    std::async(std::launch::async, [&] {
        check(cudaSetDevice(device), "selecting a GPU");
        work();
    }).get();
}

bool succeeds_on(int device, const std::function<cudaError_t()>& work) {
    try {
        on_device(device, [&] { check(work(), "CUDA"); });
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

cudaStream_t make_stream(bool urgent) {
    int least = 0;
    int greatest = 0;
    check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "reading stream priorities");
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? greatest : least),
          "making a stream");
    return stream;
}

cudaEvent_t make_event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
    return event;
}

Stream::Stream(cudaStream_t worker_stream, cudaStream_t own)
    : worker_stream_(worker_stream), own_(own), joined_(make_event()) {
    for (auto& event : milestones_) event.reset(make_event());
    cublasHandle_t cublas = nullptr;
    check(cublasCreate(&cublas), "starting cuBLAS");
    cublas_.reset(cublas);
    check(cublasSetStream(cublas, handle()), "starting cuBLAS");
    check(cublasSetMathMode(cublas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
          "starting cuBLAS");
    check(cudaGetDevice(&device_), "finding the current GPU");
    check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device_),
          "counting multiprocessors");
    scratch(usual_scratch);
    table_.at_least(usual_scratch / 32);
}

void* Stream::Growing::at_least(std::size_t needed) {
    if (needed > bytes) {
        bytes = 0;
        data.reset();  // cudaFree waits for the kernels that still use it
        void* fresh = nullptr;
        check(cudaMalloc(&fresh, needed), "allocating a task's scratch memory");
        data.reset(fresh);
        bytes = needed;
    }
    return data.get();
}

void* Stream::mapped(std::size_t bytes) {
    if (bytes > mapped_bytes_) {
        check(cudaStreamSynchronize(handle()), "waiting for a stream");
        void* fresh = nullptr;
        check(cudaHostAlloc(&fresh, bytes, cudaHostAllocMapped), "allocating mapped memory");
        mapped_.reset(fresh);
        mapped_bytes_ = bytes;
    }
    return mapped_.get();
}

// CUDA may read even pageable memory after the call has returned, so it gets a copy that lasts.
const void* Stream::upload_bytes(const void* data, std::size_t bytes) {
    while (!uploads_.empty() && cudaEventQuery(uploads_.front().ended.get()) == cudaSuccess)
        uploads_.pop_front();
    void* copy = table_.at_least(bytes);
    const auto* const first = static_cast<const std::byte*>(data);
    const Upload& upload =
        uploads_.emplace_back(Upload{{first, first + bytes}, {make_event(), {}}});
    check(cudaMemcpyAsync(copy, upload.bytes.data(), bytes, cudaMemcpyHostToDevice, handle()),
          "sending a table to the GPU");
    check(cudaEventRecord(upload.ended.get(), handle()), "sending a table to the GPU");
    return copy;
}

// A failure here only misplaces a bar in a trace; the task's own calls report it.
std::function<double()> Stream::stamp() {
    const auto event_now = [this] {
        cudaEvent_t event = nullptr;
        cudaEventCreate(&event);
        cudaEventRecord(event, handle());
        return std::shared_ptr<CUevent_st>(event, cudaEventDestroy);
    };
    constexpr double precise_for = 60;  // seconds, as CUDA gives a float of milliseconds
    if (!origin_ || now() > origin_time_ + precise_for) {
        origin_ = event_now();
        cudaEventSynchronize(origin_.get());
        origin_time_ = now();
    }
    return [origin = origin_, time = origin_time_, event = event_now()] {
        float milliseconds = 0;
        cudaEventSynchronize(event.get());
        cudaEventElapsedTime(&milliseconds, origin.get(), event.get());
        return time + 1e-3 * milliseconds;
    };
}

Milestone Stream::milestone() {
    cudaEvent_t event = milestones_[milestones_made_++ % milestones_.size()].get();
    check(cudaEventRecord(event, handle()), "marking a task's end");
    return {[event] {
                const cudaError_t status = cudaEventQuery(event);
                if (status != cudaErrorNotReady) check(status, "a GPU's task");
                return status == cudaSuccess;
            },
            [event, device = device_] {
                succeeds_on(device, [&] { return cudaEventSynchronize(event); });
            }};
}

void Stream::join_worker_stream() {
    check(cudaEventRecord(joined_.get(), handle()), "joining streams");
    check(cudaStreamWaitEvent(worker_stream_, joined_.get()), "joining streams");
}

}  // namespace inlay::gpu
