#include "drivers/tool/bench/bench.hpp"

#include <algorithm>
#include <cmath>

#include "drivers/common/hpl_system.hpp"
#include "drivers/common/timed_work.hpp"
#include "drivers/tool/bench/hpl.hpp"
#include "drivers/tool/bench/sweep.hpp"
#include "drivers/tool/bench/table.hpp"
#include "runtime/base/error.hpp"

namespace inlay::bench {
namespace {

GridSize grid_for(const Options& options, const driver::Machine& machine) {
    if (!options.grid_rows) return driver::choose_grid(machine);
    const int ranks = int(machine.size());
    require(ranks % *options.grid_rows == 0, "{} process rows do not divide {} ranks",
            *options.grid_rows, ranks);
    return {*options.grid_rows, ranks / *options.grid_rows};
}

std::shared_ptr<detail::Session> start_session(const Options& options, const Communicator& ranks) {
    const TraceFiles& files = options.engine.files;
    ranks.agree([&] {
        if (ranks.rank() == 0)
            require_writable({options.json_file, options.chart_file, files.trace, files.dag});
    });
    return detail::Session::start(options.engine, ranks);
}

class Bench {
public:
    Bench(const Options& options, const Communicator& ranks)
        : options_(options),
          runtime_(start_session(options, ranks)),
          engine_(runtime_.session()->engine),
          machine_(driver::survey(engine_)),
          setting_{grid_for(options, machine_), Layout::row_major, {}, {}},
          table_(driver::describe(engine_, machine_), options.json_file) {
        if (options.math == "emulated") setting_.method = driver::Method::emulated;
        runtime_.set_math(options.math == "emulated" ? Math::emulated : Math::exact);
        if (ranks.rank() == 0)
            std::fputs(driver::describe_hardware(engine_, machine_).c_str(), stdout);
    }

    void time_hpl() {
        for (const Index order : or_else(options_.orders, {default_order(setting_, machine_)})) {
            std::vector<Contender> contenders;
            std::vector<Case> cases;
            for (const Index block : or_else(options_.blocks, {0})) {
                driver::Setting setting = setting_;
                if (block > 0) setting.block = block;
                const driver::Problem problem = driver::lay_out(order, setting, machine_);
                contenders.push_back(hpl_solve(engine_, problem, machine_));
                cases.push_back({driver::hpl_solve_name, "d", "own", order, 1, problem.block,
                                 grid_name(), order});
            }
            hold(cases, contenders,
                 options_.without_peers ? std::vector<Contender>{}
                                        : hpl_peers(engine_, machine_, order));
        }
    }

    void time_routine(const Benchmark& benchmark) {
        const bool mixed = std::string_view(benchmark.name) == mixed_benchmark().name;
        Workload load{
            .rows = options_.rows,
            .triangle = options_.upper ? Triangle::upper : Triangle::lower,
            .on_gpu = options_.data.empty() ? engine_.gpu_count() > 0 : options_.data == "device",
            .pinned = options_.data == "pinned",
            .batched = benchmark.columns == Benchmark::Columns::of_batch,
            .dominant = mixed && !options_.random};
        engine_.ranks().agree([&] {
            require(!(load.on_gpu || load.pinned) || engine_.gpu_count() > 0,
                    "--data {} needs a GPU", options_.data);
            require(!load.batched || machine_.size() == 1, "batches are timed on one rank");
            require(!options_.sweeps || machine_.size() == 1, "a sweep is made on one rank");
            require(load.rows == 0 || std::string_view(benchmark.name) != "getrf" ||
                        machine_.size() == 1,
                    "getrf takes -M on one rank");
            require(!mixed || machine_.size() == 1, "on several ranks, use inlay-hpl --mxp");
        });
        const char* const usual_type = !mixed ? "d" : engine_.gpu_count() > 0 ? "h" : "s";
        for (const std::string& type : or_else<std::string>(options_.types, {usual_type})) {
            load.type = type.front();
            if (options_.sweeps) {
                time_sweep(benchmark, load);
            } else {
                load.batched ? time_batches(benchmark, load) : time_sizes(benchmark, load);
            }
        }
    }

    /// True if all passed.
    bool finish() {
        if (options_.sweeps) chart_sweep(table_.ratios(), options_.chart_file);
        engine_.write_traces();
        return engine_.ranks().max(table_.all_passed() ? 0 : 1) == 0;
    }

private:
    [[nodiscard]] std::string grid_name() const {
        return fmt::format("{}x{}", setting_.grid.rows, setting_.grid.cols);
    }

    void time_sizes(const Benchmark& benchmark, Workload load) {
        for (const Index order :
             or_else(options_.orders, {default_order(setting_, machine_) / 2})) {
            require(
                load.rows == 0 || load.rows >= order || benchmark.choice == Benchmark::Choice::rows,
                "-M {} is below -N {}, and wide matrices are not timed", load.rows, order);
            load.order = order;
            for (const Index rhs :
                 or_else(options_.right_hand_sides, {benchmark.default_rhs(order)})) {
                load.rhs = rhs;
                time_case(benchmark, load);
            }
        }
    }

    void time_sweep(const Benchmark& benchmark, const Workload& load) {
        const std::vector<Index> usual{256, 2048, 8192};
        const std::vector<Index> on_cores{64, 512, 2048};
        for (const Workload& shaped :
             sweep_of(benchmark, load,
                      or_else(options_.orders, engine_.gpu_count() > 0 ? usual : on_cores))) {
            try {
                time_case(benchmark, shaped);
            } catch (const Error& error) {
                // cuSOLVER refuses some shapes. An error of Inlay's own would come again.
                time_case(benchmark, shaped, false);
                fmt::print("  with its peer, this failed: {}\n", error.what());
            }
        }
    }

    void time_batches(const Benchmark& of_gemm, Workload load) {
        for (const std::string& routine :
             or_else<std::string>(options_.batched_routines, {"gemm"})) {
            load.routine = routine;
            const std::string name = "batched_" + routine;
            time_batch_sizes(routine == "gemm" ? of_gemm : batched_solvers_benchmark(name.c_str()),
                             load);
        }
    }

    /// GEMM on a GPU in two ways: with a wait after each call, and with all calls queued.
    void time_batch_sizes(const Benchmark& benchmark, Workload load) {
        for (const Index order : or_else(options_.orders, {64, 256})) {
            for (const Index size :
                 or_else(options_.batch_mebibytes, {engine_.gpu_count() > 0 ? 512 : 32})) {
                const Index entries = size * (Index{1} << 20) / Index(sizeof(double));
                load.order = order;
                load.rhs = std::max<Index>(1, entries / order / order) * order;
                for (const bool queued : {false, true}) {
                    load.queued = queued;
                    if (!queued || (load.on_gpu && load.routine == "gemm"))
                        time_case(benchmark, load);
                }
            }
        }
    }

    void time_case(const Benchmark& benchmark, Workload load, bool with_peers = true) {
        std::vector<Contender> contenders;
        std::vector<Case> cases;
        for (const Index block :
             or_else(options_.blocks, {machine_.size() > 1 ? BlockCyclic{}.col_block : 0})) {
            if (machine_.size() > 1)
                load.distribution = {block, block, setting_.grid.rows, setting_.grid.cols};
            Contender own = benchmark.inlay(runtime_, load);
            own.run = [this, block, run = own.run] {
                runtime_.session()->tile_width = block > 0 ? std::optional(block) : std::nullopt;
                return run();
            };
            contenders.push_back(own);
            cases.push_back({load.queued ? "queued" : benchmark.name,
                             {load.type},
                             load.on_gpu   ? "device"
                             : load.pinned ? "pinned"
                                           : "host",
                             load.order,
                             load.batched ? load.items() : load.rhs,
                             block,
                             grid_name(),
                             load.oblong().rows,
                             options_.upper,
                             load.entries == Entries::random ? "" : name_of(load.entries)});
        }
        hold(cases, contenders,
             options_.without_peers || !with_peers ? std::vector<Contender>{}
                                                   : benchmark.peers(runtime_, load));
    }

    void hold(const std::vector<Case>& cases, std::vector<Contender> contenders,
              const std::vector<Contender>& peers) {
        contenders.insert(contenders.end(), peers.begin(), peers.end());
        const std::vector<Standing> standings = hold_contest(contenders, options_.rounds);
        engine_.ranks().agree([&] {
            for (std::size_t i = 0; runtime_.rank() == 0 && i < cases.size(); ++i) {
                table_.add(cases[i], standings[i],
                           {standings.begin() + std::ssize(cases), standings.end()});
            }
        });
    }

    const Options& options_;
    Runtime runtime_;
    Engine& engine_;
    driver::Machine machine_;
    driver::Setting setting_;
    Table table_;
};

}  // namespace

bool bench(const std::vector<Benchmark>& benchmarks, const Options& options,
           const Communicator& ranks) {
    Bench bench(options, ranks);
    for (const Benchmark& benchmark : benchmarks) bench.time_routine(benchmark);
    return bench.finish();
}

bool bench_hpl(const Options& options, const Communicator& ranks) {
    Bench bench(options, ranks);
    bench.time_hpl();
    return bench.finish();
}

}  // namespace inlay::bench
