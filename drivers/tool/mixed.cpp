#include "drivers/tool/mixed.hpp"

#include "drivers/common/process.hpp"
#include "runtime/clock.hpp"

namespace inlay::bench {

MixedSystem::MixedSystem(const Runtime& runtime, const Workload& load)
    : a(runtime, load, load.shape_of_a(), load.entries_of_a()),
      b(runtime, load, load.shape_of_b(), Workload::entries_of_b()) {
    if (load.routine != Routine::mixed_dominant) return;
    const double bound = double(load.order) / 2;
    fill_random(runtime, view(a.block().data, 1, load.order, a.block().ld + 1),
                Random::uniform(3, bound, bound + 1));
}

Contender mixed_solve(const Runtime& runtime, const Workload& load, char type) {
    const Precision updates = type == 'h'   ? Precision::fp16
                              : type == 't' ? Precision::tf32
                                            : Precision::fp32;
    const auto run = [&runtime, updates, order = load.order](const Workload& sized) {
        const MixedSystem system(runtime, sized);
        const Matrix<double>& x = system.b.matrix();
        auto traced = runtime.session()->engine.trace_this();
        const double start = now();
        const MixedStatus status = gesv_mixed(runtime, system.a.matrix(), x, updates);
        const double seconds = now() - start;
        traced.reset();
        if (sized.order == order)
            driver::say(fmt::format("gesv_mixed: {} iterations{}", status.iterations,
                                    status.fell_back ? ", then LU in FP64" : ""));

        const RandomMatrix<double> residual(runtime, sized, sized.shape_of_b(),
                                            Workload::entries_of_b());
        gemm(runtime, -1, system.a.matrix(), x, 1, residual.matrix());
        const double scale = norm(runtime, Norm::infinity, system.a.matrix()) *
                             norm(runtime, Norm::max, x) * std::sqrt(double(sized.order));
        return Sample{seconds, norm(runtime, Norm::max, residual.matrix()) / scale * 0x1p53};
    };
    return contender<double>("Inlay", runtime, load, run);
}

}  // namespace inlay::bench
