#include "drivers/tool/own_runs.hpp"

#include "codelets/row_norms.hpp"
#include "drivers/common/hpl_system.hpp"
#include "runtime/clock.hpp"

namespace inlay::bench {
namespace {

template <class T>
class Run {
public:
    Run(const Runtime& runtime, const Workload& load)
        : runtime_(runtime),
          engine_(runtime.session()->engine),
          load_(load),
          operands_(runtime, load) {}

    Sample measure() {
        std::optional<Factorization<Compute<T>>> kept;
        if constexpr (Scalar<T>) {
            if (load_.routine == Routine::getrs) kept.emplace(runtime_, a());
        }
        if (load_.on_gpu && load_.routine != Routine::getrf) {  // as the peers do, to warm the card
            begin(0, kept).value().get();
            fill_random(runtime_, b(), Workload::entries_of_b());
        }
        take_workspace();
        auto traced = runtime_.session()->engine.trace_this();
        Sample sample;
        std::vector<Future<>> queue;
        for (int call = 0; call < load_.calls(); ++call) {
            if (kept && call > 0) fill_random(runtime_, b(), Workload::entries_of_b());
            engine_.ranks().barrier();
            const double start = now();
            if (auto pending = begin(call, kept)) queue.push_back(std::move(*pending));
            if (load_.routine != Routine::queued || call + 1 == load_.calls()) {
                for (Future<>& pending : std::exchange(queue, {})) pending.get();
            }
            sample.seconds += engine_.ranks().max(now() - start);
        }
        traced.reset();
        sample.workspace = engine_.ranks().max(take_workspace());
        if constexpr (Scalar<T>) {
            if (load_.routine == Routine::getrf) getrs(runtime_, Op::none, a(), pivots_, b());
        }
        sample.error = error();
        return sample;
    }

private:
    [[nodiscard]] const Matrix<T>& a() const { return operands_.a.matrix(); }
    [[nodiscard]] const Matrix<T>& b() const { return operands_.b.matrix(); }

    /// Empty for a call that has been waited for.
    std::optional<Future<>> begin(
        int call, [[maybe_unused]] const std::optional<Factorization<Compute<T>>>& kept) {
        if constexpr (Scalar<T>) {
            if (kept) return kept->solve_async(b());
            if (load_.routine == Routine::trsm)
                return async::trsm(runtime_, Side::left, Triangle::lower, Diagonal::unit, 1, a(),
                                   b());
            if (load_.routine == Routine::getrf) {
                pivots_.resize(load_.order);
                getrf(runtime_, a(), pivots_);
                return {};
            }
        }
        const Matrix<T>& c = operands_.c[call % operands_.c.size()].matrix();
        if (!load_.batched()) return async::gemm(runtime_, 1, a(), b(), 0, c);
        const Index n = load_.order;
        const auto items = [&](const Matrix<T>& all) {
            return batch(all.sub({0, n}, {0, n}), load_.rhs / n, n * n);
        };
        return async::gemm(runtime_, 1, items(a()), items(b()), 0, items(c));
    }

    /// What the pools held beyond the GPU's copies of host operands, over the operands' size.
    double take_workspace() {
        const auto entries = [](const RandomMatrix<T>& m) {
            return Shape{m.block().rows, m.block().cols}.entries();
        };
        const double operands = sizeof(T) * (entries(operands_.a) +
                                             double(1 + operands_.c.size()) * entries(operands_.b));
        double on_gpus = load_.on_gpu ? 0 : -operands;
        for (int gpu = 0; gpu < engine_.gpu_count(); ++gpu)
            on_gpus += double(engine_.pool(gpu).take_peak_used());
        return (std::max(0.0, on_gpus) + double(engine_.pool(no_gpu).take_peak_used())) /
               std::max(1.0, operands);
    }

    static Wide<T> entry(Random random, Index row, Index col) {
        T value{};
        codelets::FillRandom<T>{{random.seed, false, random.offset, random.scale},
                                Range{row, row + 1},
                                Range{col, col + 1}}
            .cpu({&value, 1, 1});
        return Wide<T>(value);
    }

    /// The worst of some rows of a late column, worked out from the generator in double precision,
    /// over eps sqrt(N) sum |a| |x|.
    double error() {
        const Index n = load_.order;
        const Index unit = load_.spread ? load_.spread->col_block : 1;
        const Index col = (load_.rhs - 1) / unit * unit;
        const bool product = !operands_.c.empty();
        const Matrix<T> result =
            (product ? operands_.c.front().matrix() : b()).sub({0, n}, {col, col + 1});
        std::vector<Wide<T>> found(n);
        load_.spread ? gather(runtime_, result, 0, view(found.data(), n, 1, n))
                     : copy(runtime_, result, view(found.data(), n, 1, n));
        std::vector<Wide<T>> given(n);
        for (Index k = 0; k < n; ++k) given[k] = entry(Workload::entries_of_b(), k, col);
        const std::vector<Wide<T>>& x = product ? given : found;
        const std::vector<Wide<T>>& y = product ? found : given;
        double worst = 0;
        for (Index row = n - 1; row >= 0 && runtime_.rank() == 0; row -= n / 8 + 1) {
            const bool triangular = load_.routine == Routine::trsm;
            Wide<T> sum = triangular ? x[row] : 0;
            double scale = std::abs(sum);
            for (Index k = 0; k < (triangular ? row : n); ++k) {
                const Wide<T> term =
                    entry(load_.entries_of_a(), row, (load_.batched() ? col / n * n : 0) + k) *
                    x[k];
                sum += term;
                scale += std::abs(term);
            }
            const double rounding =
                Narrow<T> ? std::ldexp(std::abs(sum), -codelets::FillRandom<T>::digits) + 0x1p-24
                          : 0;
            const double excess = std::abs(sum - y[row]) - rounding;
            worst = join_norms(
                codelets::VectorNorm::max, worst,
                excess / (std::numeric_limits<Real<Compute<T>>>::epsilon() * std::sqrt(n) * scale));
        }
        return worst;
    }

    const Runtime& runtime_;
    const Engine& engine_;
    Workload load_;
    Operands<T> operands_;
    std::vector<Index> pivots_;
};

}  // namespace

Contender hpl_solve(Engine& engine, const driver::Problem& problem,
                    const driver::Machine& machine) {
    if (const auto shortage = problem.shortage(machine)) {
        fail(Fault::out_of_memory, "N = {} does not fit: {}", problem.order, *shortage);
    }
    const auto run = [&engine, &machine, problem] {
        driver::warm_up(engine, problem, machine);
        driver::HplSystem system(engine, problem);
        const auto take_peak = [&] {
            double bytes = 0;
            for (int gpu = no_gpu; gpu < engine.gpu_count(); ++gpu)
                bytes += double(engine.pool(gpu).take_peak_used());
            return bytes;
        };
        take_peak();
        const driver::Solve solve = system.solve();
        const double matrix = solve.ranks[engine.ranks().rank()].share *
                              Shape{problem.order, problem.order}.entries() * sizeof(double);
        const double workspace = engine.ranks().max(matrix > 0 ? take_peak() / matrix - 1 : 0);
        return Sample{solve.seconds, system.check().scaled_residual, workspace};
    };
    return {"Inlay", driver::hpl_flops(problem.order), run};
}

Index default_order(const driver::Setting& setting, const driver::Machine& machine) {
    const double gflops = driver::lay_out(0, setting, machine).arrangement.gflops(machine);
    return driver::largest_order(setting, machine, Index(std::cbrt(1.5e9 * gflops)));
}

Contender inlay_on(const Runtime& runtime, const Workload& load, char type) {
    return with_type(type, [&]<class T>(T /*type*/) {
        return contender<T>("Inlay", runtime, load, [&runtime](const Workload& sized) {
            return Run<T>(runtime, sized).measure();
        });
    });
}

}  // namespace inlay::bench
