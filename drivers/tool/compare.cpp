#include "drivers/tool/compare.hpp"

#include <fmt/format.h>

#include "drivers/common/analysis.hpp"
#include "drivers/tool/bench/hpl.hpp"
#include "drivers/tool/bench/table.hpp"
#include "runtime/machine/host_memory.hpp"
#include "runtime/starpu/scheduler.hpp"
#include "runtime/starpu/workers.hpp"
#include "runtime/trace/svg.hpp"

namespace inlay::bench {
namespace {

struct Lap {
    double gflops;
    double error;
    double scheduling;  // seconds for each task
    driver::Analysis analysis;
};

struct Entrant {
    std::string policy;
    Index block;
    std::vector<Lap> laps{};  // the slowest first, once the race is over

    [[nodiscard]] const Lap& median() const { return laps[(laps.size() - 1) / 2]; }
    [[nodiscard]] double spread() const {
        return (laps.back().gflops - laps.front().gflops) / median().gflops;
    }
    [[nodiscard]] bool passed() const {
        return std::all_of(laps.begin(), laps.end(),
                           [](const Lap& lap) { return lap.error < Table::error_threshold; });
    }
    [[nodiscard]] std::string tile() const { return block == 0 ? "auto" : std::to_string(block); }
};

/// Options go to the plug-ins, since the others have none.
EngineOptions options_for(const std::string& policy, EngineOptions options) {
    const std::vector<std::string> known = Engine::schedulers();
    if (std::find(known.begin(), known.end(), policy) != known.end())
        options.scheduler_options.clear();
    options.scheduler = policy;
    options.record = true;
    return options;
}

Lap run_lap(const Race& race, Index order, const Entrant& entrant, const EngineOptions& options) {
    const std::optional<Index> block =
        entrant.block > 0 ? std::optional(entrant.block) : std::nullopt;
    const Runtime runtime(detail::Session::start(options_for(entrant.policy, options), {}, block));
    Engine& engine = runtime.session()->engine;
    const driver::Machine machine = driver::survey(engine);
    const driver::Problem problem =
        driver::lay_out(order, {{}, Layout::row_major, {}, block}, machine);

    const std::vector<Benchmark> all = routines_benchmarks();
    const Benchmark& benchmark = *std::ranges::find(all, race.routine, &Benchmark::name);
    const Contender contender =
        is_hpl(race.routine)
            ? hpl_solve(engine, problem, machine)
            : benchmark.inlay(runtime, {.order = order, .rhs = benchmark.default_rhs(order)});
    const Sample sample = contender.run();
    const Activity activity = engine.workers().activity();
    return {contender.work / sample.seconds / 1e9, sample.error,
            engine.scheduler().seconds_spent() / double(activity.cpu_tasks + activity.gpu_tasks),
            driver::Analysis(engine)};
}

void print_table(const std::vector<Entrant>& entrants) {
    constexpr const char* columns = "{:<{}}{:>6}{:>10}{:>8}{:>11}{:>10}{:>12}{:>9}{:>8}  {}\n";
    std::size_t width = 8;
    for (const Entrant& entrant : entrants) width = std::max(width, entrant.policy.size());
    const auto percent = [](double share) { return fmt::format("{:.1f}%", 100 * share); };
    fmt::print(columns, "policy", width, "NB", "Gflop/s", "spread", "core idle", "GPU idle",
               "moved", "us/task", "/bound", "check");
    for (const Entrant& entrant : entrants) {
        const Lap& lap = entrant.median();
        fmt::print(columns, entrant.policy, width, entrant.tile(),
                   fmt::format("{:.1f}", lap.gflops), percent(entrant.spread()),
                   percent(lap.analysis.mean_idle(false)), percent(lap.analysis.mean_idle(true)),
                   format_bytes(lap.analysis.bytes_moved),
                   fmt::format("{:.1f}", 1e6 * lap.scheduling),
                   fmt::format("{:.3f}", lap.analysis.over_bound()),
                   entrant.passed() ? "passed" : "FAILED");
    }
}

nlohmann::json describe(const Entrant& entrant) {
    const Lap& lap = entrant.median();
    std::vector<double> rates;
    rates.reserve(entrant.laps.size());
    for (const Lap& each : entrant.laps) rates.push_back(each.gflops);
    return {{"policy", entrant.policy},
            {"nb", entrant.block},
            {"gflops", lap.gflops},
            {"runs", rates},
            {"spread", entrant.spread()},
            {"passed", entrant.passed()},
            {"idle", std::map(lap.analysis.idle.begin(), lap.analysis.idle.end())},
            {"bytes_moved", lap.analysis.bytes_moved},
            {"scheduling_seconds_per_task", lap.scheduling},
            {"seconds", lap.analysis.seconds},
            {"critical_path_seconds", lap.analysis.critical_path},
            {"area_seconds", lap.analysis.area}};
}

std::string bar_chart(const std::vector<Entrant>& entrants, const std::string& title) {
    constexpr double left = 260;
    constexpr double width = 560;
    constexpr double pitch = 26;
    Svg svg(left + width + 90, 44 + pitch * double(entrants.size()));
    svg.text(10, 20, title);
    double fastest = 0;
    for (const Entrant& entrant : entrants) fastest = std::max(fastest, entrant.laps.back().gflops);
    const auto x_of = [&](const Lap& lap) { return left + width * lap.gflops / fastest; };
    for (double y = 34; const Entrant& entrant : entrants) {
        svg.text(left - 8, y + 14, entrant.policy + ", NB " + entrant.tile(), "end");
        svg.box(left, y, x_of(entrant.median()) - left, 20, "#4a7fb5");
        svg.box(x_of(entrant.laps.front()), y + 9,
                x_of(entrant.laps.back()) - x_of(entrant.laps.front()), 2, "black");
        svg.text(x_of(entrant.laps.back()) + 6, y + 14,
                 fmt::format("{:.1f}", entrant.median().gflops));
        y += pitch;
    }
    return svg.finished();
}

}  // namespace

bool compare(const Race& race, const Options& options, const Communicator& ranks) {
    require(ranks.size() == 1, "policies are compared on one rank");
    require(race.chart_file.empty() || race.chart_file.ends_with(".svg"),
            "the chart {} must end in .svg", race.chart_file);
    for (const std::string& file : {options.json_file, race.chart_file}) {
        if (!file.empty()) require_writable(file);
    }
    const std::vector<std::string> policies =
        race.policies.empty()
            ? std::vector<std::string>{Scheduler::own_name, "dmdas", "prio", "lws"}
            : race.policies;
    std::vector<Entrant> entrants;
    for (const std::string& policy : policies) {
        const Scheduler exists(policy, options.engine.scheduler_options);
        for (const Index block : options.blocks.empty() ? std::vector<Index>{0} : options.blocks)
            entrants.push_back({policy, block});
    }
    nlohmann::json document;
    Index order = options.orders.empty() ? 0 : options.orders.front();
    {
        Engine engine(options_for(policies.front(), options.engine));
        const driver::Machine machine = driver::survey(engine);
        document = driver::describe(engine, machine);
        if (order == 0) order = default_order({}, machine) / (is_hpl(race.routine) ? 1 : 2);
        const Index block = driver::lay_out(order, {}, machine).block;
        if (is_hpl(race.routine) && options.blocks.empty()) {
            for (Entrant& entrant : entrants) entrant.block = block;
        }
    }
    for (int round = 1; round <= options.rounds; ++round) {
        driver::say(fmt::format("{} of order {}: round {} of {}", race.routine, order, round,
                                options.rounds));
        for (Entrant& entrant : entrants)
            entrant.laps.push_back(run_lap(race, order, entrant, options.engine));
    }
    document.erase("scheduler");
    document.update({{"format", Table::json_format}, {"routine", race.routine}, {"n", order}});
    for (Entrant& entrant : entrants) {
        std::sort(entrant.laps.begin(), entrant.laps.end(),
                  [](const Lap& a, const Lap& b) { return a.gflops < b.gflops; });
        document["entrants"].push_back(describe(entrant));
    }
    print_table(entrants);
    if (!options.json_file.empty()) driver::write_json(options.json_file, document);
    if (!race.chart_file.empty())
        replace_file(
            race.chart_file,
            bar_chart(entrants,
                      fmt::format("{}, N = {}: median Gflop/s, with the range of {} rounds",
                                  race.routine, order, options.rounds)));
    return std::all_of(entrants.begin(), entrants.end(), std::mem_fn(&Entrant::passed));
}

}  // namespace inlay::bench
