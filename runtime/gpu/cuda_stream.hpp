#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

#include "runtime/base/block.hpp"
#include "runtime/gpu/gpu.hpp"

namespace inlay::gpu {

/// Throws an Error that names `what`, unless the status is a success.
void check(cudaError_t status, const char* what);
void check(cublasStatus_t status, const char* what);

/// As `on_device`, for where nothing may be thrown. It clears the error, lest the host take it for
/// its own.
bool succeeds_on(int device, const std::function<cudaError_t()>& work);
/// On the current device. An urgent stream's work overtakes that of the others.
cudaStream_t make_stream(bool urgent);
/// On the current device. It takes no times.
cudaEvent_t make_event();

template <class Handle, auto Destroy>
struct Destroyer {
    void operator()(Handle handle) const { Destroy(handle); }
};
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle, Destroy>>;

/// Where a CUDA body queues its work. A body returns without waiting for it.
class Stream {
public:
    /// It queues on the given stream.
    explicit Stream(cudaStream_t given) : Stream(given, nullptr) {}
    /// It queues on `own`, which it takes over. The worker's stream waits only when it is joined.
    Stream(cudaStream_t worker_stream, cudaStream_t own);

    [[nodiscard]] cudaStream_t handle() const { return own_ ? own_.get() : worker_stream_; }
    [[nodiscard]] cublasHandle_t cublas() const { return cublas_.get(); }
    [[nodiscard]] int device() const { return device_; }
    [[nodiscard]] int multiprocessors() const { return multiprocessors_; }

    /// Device memory that holds until the next call of `scratch`.
    void* scratch(std::size_t bytes) { return scratch_.at_least(bytes); }
    /// Host memory that kernels reach at the same address, until the next call of `mapped`.
    void* mapped(std::size_t bytes);
    /// A device copy of the table, which holds until the next call of `upload`. The caller may
    /// destroy its own at once.
    template <class T>
    const T* upload(const std::vector<T>& table) {
        const auto* entries = static_cast<const void*>(table.data());
        return static_cast<const T*>(upload_bytes(entries, table.size() * sizeof(T)));
    }

    template <class T>
    Block<T> scratch_block(Index rows, Index cols, bool row_major) {
        const Index ld = round_up(row_major ? cols : rows, 16);
        const auto entries = std::size_t(ld * (row_major ? rows : cols));
        return {static_cast<T*>(scratch(entries * sizeof(T))), rows, cols, ld, row_major};
    }

    void join_worker_stream();
    /// As gpu::stamp.
    std::function<double()> stamp();
    Milestone milestone();

    std::shared_ptr<void> cusolver;  ///< Its handle, from the first task that needs one.

private:
    struct Growing {
        Owned<void*, cudaFree> data;
        std::size_t bytes = 0;
        void* at_least(std::size_t needed);
    };
    struct Upload {
        std::vector<std::byte> bytes;
        Owned<cudaEvent_t, cudaEventDestroy> ended;
    };
    const void* upload_bytes(const void* data, std::size_t bytes);

    cudaStream_t worker_stream_;
    Owned<cudaStream_t, cudaStreamDestroy> own_;
    Owned<cudaEvent_t, cudaEventDestroy> joined_;
    std::array<Owned<cudaEvent_t, cudaEventDestroy>, Milestone::most> milestones_;
    std::size_t milestones_made_ = 0;
    Owned<cublasHandle_t, cublasDestroy_v2> cublas_;
    std::shared_ptr<CUevent_st> origin_;  // an event whose time on the host is known
    double origin_time_ = 0;
    std::deque<Upload> uploads_;  // it outlives `table_`, whose cudaFree waits for them
    Growing scratch_;
    Growing table_;
    Owned<void*, cudaFreeHost> mapped_;
    std::size_t mapped_bytes_ = 0;
    int device_ = 0;
    int multiprocessors_ = 0;
};

}  // namespace inlay::gpu
