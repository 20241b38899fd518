#include <cusolverDn.h>

#include "codelets/hpl_generator.hpp"
#include "codelets/vendor/cublas.hpp"
#include "drivers/tool/array.hpp"
#include "drivers/tool/peers.hpp"
#include "runtime/clock.hpp"

namespace inlay::bench {
namespace {

void check(cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS)
        fail(Fault::device, "cuSOLVER gave status {}", int(status));
}

/// The engine's first GPU, used directly, on the default stream.
class Card {
public:
    explicit Card(const Engine& engine)
        : scope_(engine.resources().gpus.front().device.id),
          source_(gpu::memory_source(engine.resources().gpus.front().device)) {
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

private:
    gpu::DeviceScope scope_;
    MemoryPool::Source source_;
    gpu::Stream stream_{nullptr, false};
};

double time_getrf(Card& card, cusolverDnHandle_t solver, Index order) {
    const Array<double> a = card.random(order);
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(cusolverDnXgetrf_bufferSize(solver, nullptr, order, order, CUDA_R_64F, a.data(), a.ld(),
                                      CUDA_R_64F, &device_bytes, &host_bytes));
    constexpr Index page = 4096;
    const auto workspace = card.array<char>({page, ceil_div(Index(device_bytes), page)});
    std::vector<char> host_workspace(host_bytes);
    const auto pivots = card.array<Index>({order, 1});
    const auto info = card.array<int>({1, 1});
    const double seconds = Card::time([&] {
        check(cusolverDnXgetrf(solver, nullptr, order, order, CUDA_R_64F, a.data(), a.ld(),
                               pivots.data(), CUDA_R_64F, workspace.data(), device_bytes,
                               host_workspace.data(), host_bytes, info.data()));
    });
    int found = 0;
    gpu::check(cudaMemcpy(&found, info.data(), sizeof found, cudaMemcpyDeviceToHost),
               "reading info");
    if (found != 0) fail(Fault::task, "cusolverDnXgetrf gave info = {}", found);
    return seconds;
}

}  // namespace

Contender cusolver_getrf(const Engine& engine, Index order) {
    const auto run = [&engine, order] {
        Card card(engine);
        cusolverDnHandle_t solver = nullptr;
        check(cusolverDnCreate(&solver));
        const gpu::Owned<cusolverDnHandle_t, cusolverDnDestroy> owner(solver);
        constexpr Index warm_up_order = 16384;
        time_getrf(card, solver, std::min(order, warm_up_order));
        return Sample{time_getrf(card, solver, order)};
    };
    const auto n = double(order);
    return {"cusolverDnXgetrf", 2.0 / 3 * n * n * n, run};
}

Contender cublas_ceiling(const Engine& engine) {
    Index order = 16384;
    while (4 * sizeof(double) * order * order > engine.least_gpu_memory()) order /= 2;
    constexpr int calls = 3;
    const auto run = [&engine, order] {
        Card card(engine);
        const Array<double> a = card.random(order);
        const Array<double> b = card.random(order);
        const Array<double> c = card.random(order);
        const auto multiply = [&] {
            cublas::gemm(card.stream(), -1.0, a.block(), b.block(), 1.0, c.block());
        };
        multiply();
        return Sample{Card::time([&] {
            for (int call = 0; call < calls; ++call) multiply();
        })};
    };
    const auto n = double(order);
    return {fmt::format("cuBLAS DGEMM {}", order), calls * 2 * n * n * n, run};
}

}  // namespace inlay::bench
