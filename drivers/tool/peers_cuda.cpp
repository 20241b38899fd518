#include <cublasXt.h>
#include <cusolverDn.h>

#include "codelets/hpl_generator.hpp"
#include "codelets/vendor/blas.hpp"
#include "codelets/vendor/cublas.hpp"
#include "drivers/common/array.hpp"
#include "drivers/tool/mixed.hpp"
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

private:
    static const gpu::Device& selected(const gpu::Device& device) {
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

template <class T>
double time_solver(const Runtime& runtime, Card& card, const Workload& load,
                   const Operands<T>& operands) {
    const Block<T> a = operands.a.block();
    const Block<T> b = operands.b.block();
    if (load.routine == Routine::trsm) {
        using Theirs =
            decltype(blas::form_for<T>(float(), double(), cuComplex(), cuDoubleComplex()));
        alignas(16) const T one(1);
        const auto solve = [&] {
            gpu::check(blas::form_for<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
                           card.stream().cublas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER,
                           CUBLAS_OP_N, CUBLAS_DIAG_UNIT, narrow(b.rows), narrow(b.cols),
                           reinterpret_cast<const Theirs*>(&one), reinterpret_cast<Theirs*>(a.data),
                           narrow(a.ld), reinterpret_cast<Theirs*>(b.data), narrow(b.ld)),
                       "cuBLAS TRSM");
        };
        solve();  // a new handle sets itself up in its first call
        return Card::time(solve);
    }
    CusolverLu<T> lu(card, a);
    const double factoring = lu.time_factoring();
    if (load.routine == Routine::getrf) return factoring;
    double seconds = 0;
    for (int call = 0; call < load.calls(); ++call) {
        if (call > 0) fill_random(runtime, operands.b.matrix(), Workload::entries_of_b());
        seconds += lu.time_solving(b);
    }
    return seconds;
}

template <class T>
double time_on_gpu(const Runtime& runtime, Workload load) {
    Card card(runtime.session()->engine);
    const int calls = load.calls();
    load.on_gpu = true;
    const Operands<T> operands(runtime, load);
    if constexpr (Scalar<T>) {
        if (operands.c.empty()) return time_solver(runtime, card, load, operands);
    }
    const Index n = load.order;
    const auto first_item = [&](const RandomMatrix<T>& all) {
        return load.batched() ? all.block().sub(0, 0, n, n) : all.block();
    };
    const auto multiply = [&](int call) {
        const cublas::GemmCall<T, T> product({1, 0}, first_item(operands.a), first_item(operands.b),
                                             first_item(operands.c[call % operands.c.size()]));
        load.batched() ? product.strided(card.stream(), load.rhs / n, n * n, n * n, n * n)
                       : product.once(card.stream());
    };
    multiply(0);  // a new handle sets itself up in its first call
    return Card::time([&] {
        for (int call = 0; call < calls; ++call) {
            multiply(call);
            if (load.routine == Routine::batched)
                gpu::check(cudaStreamSynchronize(nullptr), "a peer's run");
        }
    });
}

double time_cublas_xt(const Runtime& runtime, const Workload& load) {
    const Operands<double> operands(runtime, load);
    const Card card(runtime.session()->engine);
    cublasXtHandle_t handle = nullptr;
    gpu::check(cublasXtCreate(&handle), "cublasXt");
    const gpu::Owned<cublasXtHandle_t, cublasXtDestroy> owner(handle);
    int device = runtime.session()->engine.resources().gpus.front().device.id;
    gpu::check(cublasXtDeviceSelect(handle, 1, &device), "cublasXt");
    constexpr int block = 8192;  // with its default of 1024, the bus sets the time
    gpu::check(cublasXtSetBlockDim(handle, block), "cublasXt");
    const Block<double> a = operands.a.block();
    const Block<double> b = operands.b.block();
    const Block<double> c = operands.c[0].block();
    const double one = 1;
    const double zero = 0;
    return Card::time([&] {
        gpu::check(cublasXtDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, c.rows, c.cols, a.cols, &one,
                                 a.data, a.ld, b.data, b.ld, &zero, c.data, c.ld),
                   "cublasXt");
    });
}

}  // namespace

std::vector<Contender> gpu_peers(const Runtime& runtime, const Workload& load, char type) {
    const bool solver = load.routine == Routine::getrf || load.routine == Routine::getrs;
    std::vector peers{with_type(type, [&]<class T>(T /*type*/) {
        return contender<T>(
            solver ? "cuSOLVER, data resident" : "cuBLAS, data resident", runtime, load,
            [&runtime](const Workload& sized) { return Sample{time_on_gpu<T>(runtime, sized)}; });
    })};
    if (load.routine == Routine::gemm && type == 'd' && !load.on_gpu) {
        peers.push_back(contender<double>(
            "cublasXt", runtime, load,
            [&runtime](const Workload& sized) { return Sample{time_cublas_xt(runtime, sized)}; }));
    }
    return peers;
}

Contender cusolver_getrf(const Engine& engine, Index order) {
    const auto run = [&engine, order] {
        Card card(engine);
        const auto time = [&](Index size) {
            const Array<double> a = card.random(size);
            return CusolverLu<double>(card, a.block()).time_factoring();
        };
        constexpr Index warm_up_order = 16384;
        time(std::min(order, warm_up_order));
        return Sample{time(order)};
    };
    const auto n = double(order);
    return {"cusolverDnXgetrf", 2.0 / 3 * n * n * n, run};
}

Contender cusolver_mixed(const Runtime& runtime, const Workload& load, char type) {
    const auto pick = [type](auto s, auto t, auto h) {
        return type == 'h' ? h : type == 't' ? t : s;
    };
    const auto run = [&runtime, pick](Workload sized) {
        const Card card(runtime.session()->engine);
        sized.on_gpu = true;
        const MixedSystem system(runtime, sized);
        const Block<double> a = system.a.block();
        const Block<double> b = system.b.block();
        const int n = narrow(a.rows);
        const auto x = card.array<double>({n, 1});
        const auto pivots = card.array<int>({n, 1});
        const auto info = card.array<int>({1, 1});
        cusolverDnHandle_t solver = nullptr;
        check(cusolverDnCreate(&solver));
        const gpu::Owned<cusolverDnHandle_t, cusolverDnDestroy> owner(solver);
        const auto call = [&](auto function, auto... rest) {
            check(function(solver, n, 1, a.data, narrow(a.ld), pivots.data(), b.data, narrow(b.ld),
                           x.data(), x.ld(), rest...));
        };
        std::size_t bytes = 0;
        call(pick(cusolverDnDSgesv_bufferSize, cusolverDnDXgesv_bufferSize,
                  cusolverDnDHgesv_bufferSize),
             nullptr, &bytes);
        constexpr Index page = 4096;
        const auto workspace = card.array<char>({page, ceil_div(Index(bytes), page)});
        int iterations = 0;
        return Sample{Card::time([&] {
            call(pick(cusolverDnDSgesv, cusolverDnDXgesv, cusolverDnDHgesv), workspace.data(),
                 bytes, &iterations, info.data());
        })};
    };
    return contender<double>(fmt::format("cusolverDnD{}gesv, data resident", pick('S', 'X', 'H')),
                             runtime, load, run);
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
