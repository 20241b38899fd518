// gesv_mixed. Its types name the updates: s, t for TF32, or h.

#include "drivers/common/process.hpp"
#include "drivers/tool/bench/benchmark.hpp"
#include "drivers/tool/bench/hpl.hpp"

namespace inlay::bench {
namespace {

struct MixedSystem {
    MixedSystem(const Runtime& runtime, const Workload& load)
        : a(runtime, load, load.square(), uniform_within(1),
            load.dominant ? std::optional(double(load.order) / 2) : std::nullopt),
          b(runtime, load, load.columns(), uniform_within(2)) {}

    RandomMatrix<double> a;
    RandomMatrix<double> b;
};

template <class Choice>
Choice by_type(char type, Choice fp32, Choice tf32, Choice fp16) {
    return type == 'h' ? fp16 : type == 't' ? tf32 : fp32;
}

double lu_flops(const Workload& load) {
    return routines::Getrf<double>{}.flops(load.square());
}

Contender mixed_solve(const Runtime& runtime, const Workload& load) {
    const auto run = [&runtime, order = load.order](const Workload& sized) {
        const MixedSystem system(runtime, sized);
        const Matrix<double>& x = system.b.matrix();
        const auto updates = by_type(sized.type, Precision::fp32, Precision::tf32, Precision::fp16);
        auto traced = runtime.session()->engine.trace_this();
        MixedStatus status;
        const double seconds =
            seconds_of([&] { status = gesv_mixed(runtime, system.a.matrix(), x, updates); });
        traced.reset();
        if (sized.order == order)
            driver::say(fmt::format("gesv_mixed: {} iterations{}", status.iterations,
                                    status.fell_back ? ", then LU in FP64" : ""));

        const RandomMatrix<double> residual(runtime, sized, sized.columns(), uniform_within(2));
        gemm(runtime, -1, system.a.matrix(), x, 1, residual.matrix());
        const double scale = norm(runtime, Norm::infinity, system.a.matrix()) *
                             norm(runtime, Norm::max, x) * std::sqrt(double(sized.order));
        return Sample{seconds, norm(runtime, Norm::max, residual.matrix()) / scale * 0x1p53};
    };
    return warmed_up("Inlay", runtime, load, lu_flops(load), run);
}

#ifdef INLAY_WITH_CUDA
Sample time_cusolver(const Runtime& runtime, Workload load) {
    Card card(runtime.session()->engine);
    load.on_gpu = true;
    const MixedSystem system(runtime, load);
    const Block<double> a = system.a.block();
    const Block<double> b = system.b.block();
    const int n = narrow(a.rows);
    const auto x = card.array<double>({n, 1});
    const auto pivots = card.array<int>({n, 1});
    const auto info = card.array<int>({1, 1});
    const Cusolver<double> solver(card);
    const auto call = [&](auto function, auto... rest) {
        check(function(solver.handle(), n, 1, a.data, narrow(a.ld), pivots.data(), b.data,
                       narrow(b.ld), x.data(), x.ld(), rest...));
    };
    std::size_t bytes = 0;
    call(by_type(load.type, cusolverDnDSgesv_bufferSize, cusolverDnDXgesv_bufferSize,
                 cusolverDnDHgesv_bufferSize),
         nullptr, &bytes);
    const auto workspace = card.bytes(bytes);
    int iterations = 0;
    return Sample{Card::time([&] {
        call(by_type(load.type, cusolverDnDSgesv, cusolverDnDXgesv, cusolverDnDHgesv),
             workspace.data(), bytes, &iterations, info.data());
    })};
}
#endif

std::vector<Contender> mixed_peers(const Runtime& runtime, const Workload& load) {
#ifdef INLAY_WITH_CUDA
    if (runtime.gpu_count() > 0) {
        return {warmed_up(
            fmt::format("cusolverDnD{}gesv, data resident", by_type(load.type, 'S', 'X', 'H')),
            runtime, load, lu_flops(load), std::bind_front(time_cusolver, std::cref(runtime)))};
    }
#endif
    return {threaded_gesv(runtime.session()->engine, load.order)};
}

}  // namespace

Benchmark mixed_benchmark() {
    return {"mixed", "gesv_mixed, credited with LU's flops", Benchmark::Columns::always_one,
            mixed_solve, mixed_peers};
}

}  // namespace inlay::bench
