#pragma once
// For the peers that NVIDIA's libraries give. It is empty in a build without CUDA.

#ifdef INLAY_WITH_CUDA

#include <cusolverDn.h>

#include "codelets/entrywise/hpl_generator.hpp"
#include "codelets/vendor/cublas.hpp"
#include "drivers/common/array.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/starpu/engine.hpp"

namespace inlay::bench {

inline void check(cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS)
        fail(Fault::device, "cuSOLVER gave status {}", int(status));
}

/// The engine's first GPU, used directly, on the default stream.
class Card {
public:
    explicit Card(const Engine& engine)
        : source_(gpu::memory_source(selected(engine.resources().gpus.front().device))) {
        engine.trim_pools();
    }

    gpu::Stream& stream() { return stream_; }

    template <class T>
    [[nodiscard]] Array<T> array(Shape shape) const {
        return Array<T>(shape, source_);
    }

    Array<double> random(Index order) {
        Array<double> a = array<double>({order, order});
        codelets::GenerateHpl<double>{Range{0, order}, 0, order}.cuda(stream_, a.block());
        return a;
    }

    static double time(const std::function<void()>& launch) {
        gpu::check(cudaDeviceSynchronize(), "a peer's set-up");
        const double start = now();
        launch();
        gpu::check(cudaDeviceSynchronize(), "a peer's run");
        return now() - start;
    }

    /// The same for a second launch: a new handle sets itself up in its first.
    static double time_again(const std::function<void()>& launch) {
        launch();
        return time(launch);
    }

private:
    static gpu::Device selected(const gpu::Device& device) {
        gpu::check(cudaSetDevice(device.id), "selecting a GPU");
        return device;
    }

    MemoryPool::Source source_;
    gpu::Stream stream_{nullptr, false};
};

template <class T>
class CusolverLu {
public:
    CusolverLu(const Card& card, Block<T> a)
        : a_(a), pivots_(card.array<Index>({a.rows, 1})), info_(card.array<int>({1, 1})) {
        cusolverDnHandle_t solver = nullptr;
        check(cusolverDnCreate(&solver));
        solver_.reset(solver);
        std::size_t host_bytes = 0;
        check(cusolverDnXgetrf_bufferSize(solver, nullptr, a.rows, a.cols, type, a.data, a.ld, type,
                                          &device_bytes_, &host_bytes));
        constexpr Index page = 4096;
        workspace_ = card.array<char>({page, ceil_div(Index(device_bytes_), page)});
        host_workspace_.resize(host_bytes);
    }

    double time_factoring() {
        const double seconds = Card::time([&] {
            check(cusolverDnXgetrf(solver_.get(), nullptr, a_.rows, a_.cols, type, a_.data, a_.ld,
                                   pivots_.data(), type, workspace_.value().data(), device_bytes_,
                                   host_workspace_.data(), host_workspace_.size(), info_.data()));
        });
        int info = 0;
        gpu::copy_to_host(&info, info_.data(), sizeof info);
        if (info != 0) fail(Fault::task, "cusolverDnXgetrf gave info = {}", info);
        return seconds;
    }
    double time_solving(Block<T> b) {
        return Card::time([&] {
            check(cusolverDnXgetrs(solver_.get(), nullptr, CUBLAS_OP_N, a_.rows, b.cols, type,
                                   a_.data, a_.ld, pivots_.data(), type, b.data, b.ld,
                                   info_.data()));
        });
    }

private:
    static constexpr cudaDataType type = cublas::data_type<T>;
    Block<T> a_;
    Array<Index> pivots_;
    Array<int> info_;
    gpu::Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_;
    std::optional<Array<char>> workspace_;
    std::size_t device_bytes_ = 0;
    std::vector<char> host_workspace_;
};

}  // namespace inlay::bench

#endif
