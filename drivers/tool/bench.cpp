#include "drivers/tool/bench.hpp"

#include <algorithm>
#include <cmath>

#include "drivers/common/hpl_system.hpp"
#include "drivers/tool/mixed.hpp"
#include "drivers/tool/own_runs.hpp"
#include "drivers/tool/peers.hpp"
#include "drivers/tool/table.hpp"
#include "runtime/error.hpp"

namespace inlay::bench {
namespace {

std::vector<Contender> peers_of_lu(const Engine& engine, const driver::Machine& machine,
                                   Index order) {
    if (machine.size() > 1) {
        const bool cores_only = std::all_of(machine.begin(), machine.end(),
                                            [](const auto& rank) { return rank.gpus.empty(); });
        if constexpr (has_scalapack) {
            if (cores_only) return {scalapack_gesv(engine, order)};
        }
        return {};
    }
    if constexpr (gpu::built_in) {
        if (engine.gpu_count() > 0) return {cusolver_getrf(engine, order), cublas_ceiling(engine)};
    }
    return {threaded_gesv(engine, order)};
}

driver::GridSize grid_for(const Options& options, const driver::Machine& machine) {
    if (!options.grid_rows) return driver::choose_grid(machine);
    const int ranks = int(machine.size());
    require(ranks % *options.grid_rows == 0, "{} process rows do not divide {} ranks",
            *options.grid_rows, ranks);
    return {*options.grid_rows, ranks / *options.grid_rows};
}

template <class T>
std::vector<T> or_else(const std::vector<T>& given, std::vector<T> fallback) {
    return given.empty() ? fallback : given;
}

class Bench {
public:
    Bench(const Options& options, const Communicator& ranks)
        : options_(options),
          runtime_(detail::Session::start(options.engine, ranks)),
          engine_(runtime_.session()->engine),
          machine_(driver::survey(engine_)),
          setting_{grid_for(options, machine_), Layout::row_major, {}, {}},
          table_(driver::describe(engine_, machine_), options.json_file) {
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
                cases.push_back({"hpl", "d", "own", order, 1, problem.block, grid_name()});
            }
            hold(cases, contenders,
                 options_.without_peers ? std::vector<Contender>{}
                                        : peers_of_lu(engine_, machine_, order));
        }
    }

    void time_routine(Routine routine) {
        const bool on_gpu =
            options_.data.empty() ? engine_.gpu_count() > 0 : options_.data == "device";
        const bool batched = Workload{routine}.batched();
        const bool mixed = Workload{routine}.mixed();
        engine_.ranks().agree([&] {
            require(!on_gpu || engine_.gpu_count() > 0, "--data device needs a GPU");
            require(!batched || machine_.size() == 1, "batches are timed on one rank");
            require(!mixed || machine_.size() == 1, "on several ranks, use inlay-hpl --mxp");
        });
        for (const std::string& type :
             or_else<std::string>(options_.types, {!mixed                    ? "d"
                                                   : engine_.gpu_count() > 0 ? "h"
                                                                             : "s"})) {
            require(routine == Routine::gemm || batched || mixed || (type != "h" && type != "b"),
                    "only products take the type {}", type);
            for (const Index order :
                 or_else(options_.orders,
                         batched ? std::vector<Index>{64, 256}
                                 : std::vector{default_order(setting_, machine_) / 2})) {
                const Index batch_entries = Index{1} << (engine_.gpu_count() > 0 ? 26 : 22);
                const Index columns =
                    batched ? std::max<Index>(1, batch_entries / order / order) * order
                    : routine == Routine::getrf || routine == Routine::getrs || mixed ? 1
                                                                                      : order;
                for (const Index rhs : batched ? std::vector{columns}
                                               : or_else(options_.right_hand_sides, {columns})) {
                    time_case({routine, order, rhs, on_gpu}, type.front());
                    if (batched && on_gpu)
                        time_case({Routine::queued, order, rhs, on_gpu}, type.front());
                }
            }
        }
    }

    /// True if all passed.
    bool finish() {
        engine_.write_traces();
        return engine_.ranks().max(table_.all_passed() ? 0 : 1) == 0;
    }

private:
    [[nodiscard]] std::string grid_name() const {
        return fmt::format("{}x{}", setting_.grid.rows, setting_.grid.cols);
    }

    void time_case(Workload load, char type) {
        constexpr std::array names{"gemm",    "trsm",   "getrf", "getrs",
                                   "batched", "queued", "mixed", "mixed"};
        std::vector<Contender> contenders;
        std::vector<Case> cases;
        for (const Index block :
             or_else(options_.blocks, {machine_.size() > 1 ? BlockCyclic{}.col_block : 0})) {
            if (machine_.size() > 1)
                load.spread = {block, block, setting_.grid.rows, setting_.grid.cols};
            Contender own = (load.mixed() ? mixed_solve : inlay_on)(runtime_, load, type);
            own.run = [this, block, run = own.run] {
                runtime_.session()->tile_width = block > 0 ? std::optional(block) : std::nullopt;
                return run();
            };
            contenders.push_back(own);
            cases.push_back({names.at(int(load.routine)),
                             {type},
                             load.on_gpu ? "device" : "host",
                             load.order,
                             load.batched() ? load.rhs / load.order : load.rhs,
                             block,
                             grid_name()});
        }
        hold(cases, contenders,
             options_.without_peers ? std::vector<Contender>{} : peers_for(load, type));
    }

    [[nodiscard]] std::vector<Contender> peers_for(const Workload& load, char type) const {
        if (machine_.size() > 1) {
            if constexpr (has_scalapack) {
                if (runtime_.session()->most_gpus == 0) return scalapack_peers(engine_, load, type);
            }
            return {};
        }
        if constexpr (gpu::built_in) {
            if (engine_.gpu_count() > 0 && load.mixed())
                return {cusolver_mixed(runtime_, load, type)};
            if (engine_.gpu_count() > 0) return gpu_peers(runtime_, load, type);
        }
        if (load.mixed()) return {threaded_gesv(engine_, load.order)};
        return host_peers(runtime_, load, type);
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

bool bench(Routine routine, const Options& options, const Communicator& ranks) {
    ranks.agree([&] {
        if (ranks.rank() == 0 && !options.json_file.empty()) require_writable(options.json_file);
    });
    Bench bench(options, ranks);
    if (routine == Routine::getrf && options.types.empty() && options.data.empty()) {
        bench.time_hpl();
    } else {
        bench.time_routine(routine);
    }
    return bench.finish();
}

}  // namespace inlay::bench
