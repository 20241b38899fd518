#include "drivers/tool/bench.hpp"

#include <algorithm>
#include <cmath>

#include "drivers/common/hpl_system.hpp"
#include "drivers/tool/peers.hpp"
#include "drivers/tool/table.hpp"
#include "runtime/error.hpp"

namespace inlay::bench {
namespace {

Contender hpl_solve(Engine& engine, const driver::Problem& problem,
                    const driver::Machine& machine) {
    const auto run = [&engine, &machine, problem] {
        driver::warm_up(engine, problem, machine);
        driver::HplSystem system(engine, problem);
        const double seconds = system.solve().seconds;
        return Sample{seconds, system.check().scaled_residual};
    };
    return {"Inlay", driver::hpl_flops(problem.order), run};
}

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

/// A solve of about a second at DGEMM's rate.
Index default_order(const driver::Setting& setting, const driver::Machine& machine) {
    const double gflops = driver::lay_out(0, setting, machine).arrangement.gflops(machine);
    return driver::largest_order(setting, machine, Index(std::cbrt(1.5e9 * gflops)));
}

}  // namespace

bool bench_getrf(const Options& options, const Communicator& ranks) {
    const bool speaks = ranks.rank() == 0;
    ranks.agree([&] {
        if (speaks && !options.json_file.empty()) driver::require_writable(options.json_file);
    });
    Engine engine(options.engine, ranks);
    const driver::Machine machine = driver::survey(engine);
    if (speaks) std::fputs(driver::describe_hardware(engine, machine).c_str(), stdout);
    Table table(driver::describe(engine, machine), options.json_file);

    driver::Setting setting{grid_for(options, machine), Layout::row_major, {}, {}};
    std::vector<Index> orders = options.orders;
    if (orders.empty()) orders = {default_order(setting, machine)};
    std::vector<std::optional<Index>> blocks(options.blocks.begin(), options.blocks.end());
    if (blocks.empty()) blocks.emplace_back();

    for (const Index order : orders) {
        std::vector<Contender> contenders;
        std::vector<Case> cases;
        for (const auto& block : blocks) {
            setting.block = block;
            const driver::Problem problem = driver::lay_out(order, setting, machine);
            if (const auto shortage = problem.shortage(machine)) {
                fail(Fault::out_of_memory, "N = {} does not fit: {}", order, *shortage);
            }
            contenders.push_back(hpl_solve(engine, problem, machine));
            cases.push_back({"hpl", "d", order, problem.block,
                             fmt::format("{}x{}", setting.grid.rows, setting.grid.cols)});
        }
        if (!options.without_peers) {
            for (Contender& peer : peers_of_lu(engine, machine, order)) contenders.push_back(peer);
        }
        const std::vector<Standing> standings = hold_contest(contenders, options.rounds);
        ranks.agree([&] {
            for (std::size_t i = 0; speaks && i < cases.size(); ++i) {
                table.add(cases[i], standings[i],
                          {standings.begin() + std::ssize(cases), standings.end()});
            }
        });
    }
    return ranks.max(table.all_passed() ? 0 : 1) == 0;
}

}  // namespace inlay::bench
