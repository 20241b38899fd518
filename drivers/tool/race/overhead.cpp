#include "drivers/tool/race/overhead.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codelets/entrywise/scale.hpp"
#include "runtime/starpu/scheduler.hpp"

namespace inlay::bench {
namespace {

/// The tasks form chains, so that the policy has many ready ones to keep in order.
double policy_seconds_per_task(Engine& engine, Index tasks) {
    constexpr int chains = 1000;
    Graph graph(engine);
    std::vector<Tile<double>> tiles;
    for (int chain = 0; chain < chains; ++chain) {
        tiles.push_back(graph.temporary<double>(graph.rank(), {64, 64}, Layout::column_major));
        graph.submit(codelets::Scale<double>{0}, write(tiles.back()));
    }
    graph.wait();
    const double before = engine.scheduler().seconds_spent();
    for (Index task = 0; task < tasks; ++task)
        graph.submit(codelets::Scale<double>{2}, readwrite(tiles[task % chains]));
    graph.wait();
    return (engine.scheduler().seconds_spent() - before) / double(tasks);
}

}  // namespace

void bench_scheduling(const Options& options, const Communicator& ranks) {
    require(ranks.size() == 1, "a policy's cost is measured on one rank");
    Engine engine(options.engine);
    fmt::print("Microseconds in {} for each task\n{:>10}{:>10}{:>10}{:>10}\n",
               engine.options().scheduler, "tasks", "median", "least", "most");
    for (const Index tasks : or_else(options.orders, {10'000, 100'000})) {
        std::vector<double> costs(options.rounds);
        for (double& cost : costs) cost = 1e6 * policy_seconds_per_task(engine, tasks);
        std::ranges::sort(costs);
        fmt::print("{:>10}{:>10.2f}{:>10.2f}{:>10.2f}\n", tasks, costs[(costs.size() - 1) / 2],
                   costs.front(), costs.back());
    }
}

}  // namespace inlay::bench
