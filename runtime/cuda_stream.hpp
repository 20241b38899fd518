#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

#include "runtime/block.hpp"

namespace inlay::gpu {

/// Throws an Error that names `what`, unless the status is a success.
void check(cudaError_t status, const char* what);
void check(cublasStatus_t status, const char* what);

template <class Handle, auto Destroy>
struct Destroyer {
    void operator()(Handle handle) const { Destroy(handle); }
};
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle, Destroy>>;

/// Selects a device for a scope, and gives the caller's back afterwards.
class DeviceScope {
public:
    explicit DeviceScope(int device);
    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;
    ~DeviceScope();

private:
    int previous_ = 0;
};

/// Where a CUDA body queues its work. A body returns without waiting for it.
class Stream {
public:
    Stream(cudaStream_t worker_stream, bool urgent);

    [[nodiscard]] cudaStream_t handle() const { return urgent_ ? urgent_.get() : worker_stream_; }
    [[nodiscard]] cublasHandle_t cublas() const { return cublas_.get(); }
    [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
    [[nodiscard]] std::size_t shared_bytes_per_block() const { return shared_bytes_per_block_; }

    /// Device memory that holds until the next call of `scratch`.
    void* scratch(std::size_t bytes);

    template <class T>
    Block<T> scratch_block(Index rows, Index cols, bool row_major) {
        const Index ld = round_up(row_major ? cols : rows, 16);
        const auto entries = std::size_t(ld * (row_major ? rows : cols));
        return {static_cast<T*>(scratch(entries * sizeof(T))), rows, cols, ld, row_major};
    }

    void join_worker_stream();

private:
    cudaStream_t worker_stream_;
    Owned<cudaStream_t, cudaStreamDestroy> urgent_;
    Owned<cudaEvent_t, cudaEventDestroy> joined_;
    Owned<cublasHandle_t, cublasDestroy_v2> cublas_;
    Owned<void*, cudaFree> scratch_;
    std::size_t scratch_bytes_ = 0;
    int multiprocessors_ = 0;
    std::size_t shared_bytes_per_block_ = 0;
};

}  // namespace inlay::gpu
