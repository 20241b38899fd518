#include "drivers/tool/bench/trial.hpp"

#include "runtime/base/clock.hpp"
#include "runtime/machine/host_blas.hpp"

namespace inlay::bench {
namespace {

/// What the pools held beyond the GPU's copies of host operands, over the operands' size.
double take_workspace(const Engine& engine, const Workload& load, double operands) {
    double on_gpus = load.on_gpu ? 0 : -operands;
    for (int gpu = 0; gpu < engine.gpu_count(); ++gpu)
        on_gpus += double(engine.pool(gpu).take_peak_used());
    return (std::max(0.0, on_gpus) + double(engine.pool(no_gpu).take_peak_used())) /
           std::max(1.0, operands);
}

Stages time_stages(detail::Session& session, Trial& trial) {
    trial.restore();
    Stages stages;
    double start = now();
    const auto note = [&](const char* stage) {
        const double end = now();
        stages.emplace_back(stage, end - std::exchange(start, end));
    };
    const Scoped<decltype(session.after_stage)> noting(session.after_stage, note);
    if (auto pending = trial.start(0)) pending->get();
    return stages;
}

/// A short call's time varies from one to the next, so this is the median of a few.
double typical_seconds(const std::function<double()>& run) {
    constexpr double long_enough = 5e-3;
    constexpr std::size_t most_runs = 7;
    std::vector<double> seconds;
    for (double spent = 0; spent < long_enough && seconds.size() < most_runs;)
        spent += seconds.emplace_back(run());
    std::ranges::sort(seconds);
    return seconds[(seconds.size() - 1) / 2];
}

/// Whether its calls are repeated on the same operands, after an untimed one.
bool repeats(const Workload& load) {
    return load.on_gpu && !load.batched;
}

double time_calls(const Trials& trials, const Workload& load, Trial& trial) {
    const Communicator& ranks = trials.runtime.session()->engine.ranks();
    double seconds = 0;
    std::vector<Future<>> queue;
    for (int call = 0; call < trials.calls; ++call) {
        if (call > 0) trial.restore();
        ranks.barrier();
        const double start = now();
        if (auto pending = trial.start(call)) queue.push_back(std::move(*pending));
        if (!load.queued || call + 1 == trials.calls) {
            for (Future<>& pending : std::exchange(queue, {})) pending.get();
        }
        seconds += ranks.max(now() - start);
    }
    return seconds;
}

Sample measure(const Trials& trials, const Workload& load) {
    Engine& engine = trials.runtime.session()->engine;
    const std::unique_ptr<Trial> trial = trials.generate(load);
    trial->warm_up();
    take_workspace(engine, load, trial->bytes());
    auto traced = engine.trace_this();
    Sample sample;
    const double emulated_before = trials.runtime.emulated_flops();
    int runs = 0;
    const auto run = [&] {
        if (runs++ > 0) trial->restore();
        return time_calls(trials, load, *trial);
    };
    sample.seconds = repeats(load) && !engine.recorder().recording() ? typical_seconds(run) : run();
    traced.reset();
    sample.emulated = (trials.runtime.emulated_flops() - emulated_before) * engine.ranks().size() /
                      (runs * trials.flops);
    sample.workspace = engine.ranks().max(take_workspace(engine, load, trial->bytes()));
    sample.error = trial->error();
    if (trial->has_stages()) sample.stages = time_stages(*trials.runtime.session(), *trial);
    return sample;
}

}  // namespace

void Trial::warm_up() {
    restore();
    if (!load_.on_gpu) return;
    if (auto pending = start(0)) pending->get();
    restore();
}

double seconds_of(const std::function<void()>& work) {
    const double start = now();
    work();
    return now() - start;
}

Contender warmed_up(std::string name, const Runtime& runtime, const Workload& load, double flops,
                    const std::function<Sample(const Workload&)>& run, Index order_on_gpu) {
    Workload small = load;
    if (!load.batched) {
        small.order = std::min(load.order, runtime.gpu_count() == 0 ? 512 : order_on_gpu);
        small.rows = std::min(load.rows, 4 * small.order);
        small.rhs = std::min(load.rhs, small.order);
    }
    return {std::move(name), flops, [=] {
                run(small);
                return run(load);
            }};
}

Contender Trials::inlay() const {
    if (repeats(load)) return {"Inlay", flops, std::bind_front(measure, *this, load)};
    return contender("Inlay", std::bind_front(measure, *this));
}

std::vector<Contender> Trials::peers() const {
    if (runtime.rank_count() > 1) return {};
#ifdef INLAY_WITH_CUDA
    if (runtime.gpu_count() > 0) {
        const std::string name = fmt::format("{}, data resident", gpu_library);
        const bool after_smaller = load.batched || load.order > warm_up_order;
        const auto time = [*this, after_smaller](Workload sized) {
            Card card(runtime.session()->engine);
            sized.on_gpu = true;
            const std::unique_ptr<Trial> trial = generate(sized);
            const auto run = [&] { return trial->time_on_gpu(card, calls); };
            if (!after_smaller) run();
            return Sample{repeats(sized) ? typical_seconds(run) : run()};
        };
        return {after_smaller ? contender(name, time)
                              : Contender{name, flops, std::bind_front(time, load)}};
    }
#endif
    if (load.type == 'h' || load.type == 'b') return {};
    return {contender(fmt::format("BLAS and LAPACK, {} threads", runtime.cpu_count()),
                      [*this](const Workload& sized) {
                          const std::unique_ptr<Trial> trial = generate(sized);
                          host_blas::set_threads(runtime.cpu_count());
                          return Sample{trial->time_on_host()};
                      })};
}

}  // namespace inlay::bench
