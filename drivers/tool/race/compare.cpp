#include "drivers/tool/race/compare.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "drivers/tool/bench/hpl.hpp"
#include "drivers/tool/bench/table.hpp"
#include "drivers/tool/race/simulator.hpp"
#include "drivers/tool/race/standings.hpp"
#include "runtime/starpu/scheduler.hpp"
#include "runtime/starpu/workers.hpp"

namespace inlay::bench {
namespace {

using Words = std::vector<std::string>;

/// A policy with one choice of each thing that is swept. 0 leaves a number to its default.
struct Entrant {
    std::string policy;
    Words swept;
    Index order;
    Index block;
    std::size_t gpu_memory;
    std::vector<Lap> laps{};

    [[nodiscard]] std::string described() const {
        std::string text = policy;
        for (const std::string& option : swept) text += ", " + option;
        if (order > 0) text += fmt::format(", N = {}", order);
        if (block > 0) text += fmt::format(", NB = {}", block);
        return gpu_memory > 0 ? text + ", " + format_bytes(double(gpu_memory)) : text;
    }
};

bool is_plug_in(const std::string& policy) {
    return std::ranges::count(Engine::schedulers(), policy) == 0;
}

/// Every way to take one value from each sweep, as "key=value".
std::vector<Words> combinations(const Words& sweeps) {
    std::vector<Words> all(1);
    std::set<std::string> keys;
    for (const std::string& sweep : sweeps) {
        const std::size_t values_at = sweep.find('=') + 1;
        require(values_at > 1 && values_at < sweep.size(), "the sweep '{}' is not key=value,value",
                sweep);
        const std::string key = sweep.substr(0, values_at - 1);
        require(keys.insert(key).second, "{} is swept twice", key);
        for (const Words& shorter : std::exchange(all, {})) {
            std::istringstream values(sweep.substr(values_at));
            for (std::string value; std::getline(values, value, ',');)
                all.emplace_back(shorter).push_back(sweep.substr(0, values_at) + value);
        }
    }
    return all;
}

std::vector<Entrant> entrants_of(const Race& race, const Options& options) {
    const Words policies =
        race.policies.empty() ? Words{Scheduler::own_name, "dmdas", "prio", "lws"} : race.policies;
    for (const std::string& policy : policies)
        const Scheduler exists(policy, options.engine.scheduler_options);
    require(race.sweeps.empty() || std::ranges::any_of(policies, is_plug_in),
            "--sweep is for a plug-in's options, and --sched names no plug-in");
    std::vector<Entrant> entrants;
    for (const Index order : or_else(options.orders, {0})) {
        for (const std::size_t memory : or_else(race.gpu_memories, {0})) {
            for (const std::string& policy : policies) {
                for (const Words& swept :
                     combinations(is_plug_in(policy) ? race.sweeps : Words{})) {
                    for (const Index block : or_else(options.blocks, {0}))
                        entrants.push_back({policy, swept, order, block, memory});
                }
            }
        }
    }
    return entrants;
}

/// Options go to the plug-ins, since the others have none.
EngineOptions options_for(const Entrant& entrant, EngineOptions options) {
    if (!is_plug_in(entrant.policy)) options.scheduler_options.clear();
    std::ranges::copy(entrant.swept, std::back_inserter(options.scheduler_options));
    if (entrant.gpu_memory > 0) options.resources.gpu_memory = entrant.gpu_memory;
    options.scheduler = entrant.policy;
    options.record = true;
    return options;
}

/// Fills in what the machine decides, before any run changes its models. Returns its description.
nlohmann::json settle_sizes(std::vector<Entrant>& entrants, const Race& race,
                            const EngineOptions& options) {
    Engine engine(options_for(entrants.front(), options));
    const driver::Machine machine = driver::survey(engine);
    for (Entrant& entrant : entrants) {
        if (entrant.order == 0)
            entrant.order = default_order({}, machine) / (race.is_hpl() ? 1 : 2);
        if (entrant.block == 0 && race.is_hpl() && race.gpu_memories.size() <= 1)
            entrant.block = driver::lay_out(entrant.order, {}, machine).block;
    }
    nlohmann::json description = driver::describe(engine, machine);
    description.erase("scheduler");
    return description;
}

Contender call_of(const std::string& routine, const Runtime& runtime, Index order) {
    const std::vector<Benchmark> all = routines_benchmarks();
    const Benchmark& benchmark = *std::ranges::find(all, routine, &Benchmark::name);
    return benchmark.inlay(runtime, {.order = order, .rhs = benchmark.default_rhs(order)});
}

Lap real_lap(const Race& race, const Entrant& entrant, const EngineOptions& options) {
    const Index order = entrant.order;
    const std::optional<Index> block =
        entrant.block > 0 ? std::optional(entrant.block) : std::nullopt;
    const Runtime runtime(detail::Session::start(options, {}, block));
    Engine& engine = runtime.session()->engine;
    const driver::Machine machine = driver::survey(engine);
    const driver::Problem problem =
        driver::lay_out(order, {{}, Layout::row_major, {}, block}, machine);

    const Contender contender =
        race.is_hpl() ? hpl_solve(engine, problem, machine) : call_of(race.routine, runtime, order);
    const Sample sample = contender.run();
    const Activity activity = engine.workers().activity();
    const auto tasks = double(activity.cpu_tasks + activity.gpu_tasks);
    return {driver::analyse(engine, race.routine),
            order,
            entrant.block,
            contender.work / sample.seconds / 1e9,
            sample.error < Table::error_threshold,
            engine.scheduler().seconds_spent() / tasks};
}

std::optional<Lap> simulated_lap(const Race& race, const Entrant& entrant,
                                 const EngineOptions& options, int round) {
    driver::Arguments words = race.for_simulator;
    const auto add = [&](const char* option, const auto& value, bool given = true) {
        if (given) words.insert(words.end(), {option, fmt::to_string(value)});
    };
    if (!race.has_graph()) words.push_back(race.routine);
    add("-N", entrant.order, entrant.order > 0);
    add("--nb", entrant.block, entrant.block > 0);
    add("--cpus", options.resources.cpus, options.resources.cpus != automatic);
    add("--gpus", options.resources.gpus, options.resources.gpus != automatic);
    add("--gpu-memory", entrant.gpu_memory, entrant.gpu_memory > 0);
    add("--window", options.window);
    add("--trace", options.files.trace, !options.files.trace.empty());
    add("--dag", options.files.dag, !options.files.dag.empty());
    add("--noise", race.noise);
    add("--seed", race.first_seed + round - 1);
    add("--sched", options.scheduler);
    for (const std::string& option : options.scheduler_options) add("--sched-opt", option);
    const std::optional<nlohmann::json> result = simulate(words);
    if (!result) return {};
    Lap lap = *result;
    lap.simulators_result = *result;
    return lap;
}

Placing placing_of(Entrant& entrant, bool width_was_asked) {
    std::ranges::sort(entrant.laps, {}, &Lap::gflops);
    Lap median = entrant.laps[(entrant.laps.size() - 1) / 2];
    std::vector<double> rates;
    for (const Lap& lap : entrant.laps) {
        rates.push_back(lap.gflops);
        if (lap.passed == false) median.passed = false;
    }
    return {median,
            entrant.policy,
            entrant.swept,
            width_was_asked ? entrant.block : 0,
            Index(entrant.gpu_memory),
            rates,
            (rates.back() - rates.front()) / median.gflops};
}

}  // namespace

bool compare(const Race& race, const Options& options, const Communicator& ranks) {
    require(ranks.size() == 1, "policies are compared on one rank");
    require(race.chart_file.empty() || race.chart_file.ends_with(".svg"),
            "the chart {} must end in .svg", race.chart_file);
    const auto& [trace, dag] = options.engine.files;
    require_writable({options.json_file, race.chart_file, race.csv_file, trace, dag});
    std::vector<Entrant> entrants = entrants_of(race, options);
    nlohmann::json document{{"simulated", true}};
    if (!race.simulated) document = settle_sizes(entrants, race, options.engine);

    const int rounds = race.simulated && race.noise == 0 ? 1 : options.rounds;
    bool all_passed = true;
    for (int round = 1; round <= rounds; ++round) {
        const Index order = options.orders.size() > 1 ? 0 : entrants.front().order;
        driver::say(fmt::format("{}{}: round {} of {}", race.has_graph() ? "graph" : race.routine,
                                order > 0 ? fmt::format(" of order {}", order) : "", round,
                                rounds));
        for (Entrant& entrant : entrants) {
            const EngineOptions its = options_for(entrant, options.engine);
            const auto lap = race.simulated ? simulated_lap(race, entrant, its, round)
                                            : real_lap(race, entrant, its);
            lap ? entrant.laps.push_back(*lap)
                : driver::say("this run is left out: " + entrant.described());
            all_passed = all_passed && lap && lap->passed != false;
        }
    }
    Standings standings;
    for (Entrant& entrant : entrants) {
        if (entrant.laps.empty()) continue;
        const Placing& placing =
            standings.emplace_back(placing_of(entrant, !options.blocks.empty()));
        document["entrants"].emplace_back(placing.simulators_result).update(placing);
    }
    require(!standings.empty(), "no run came to its end");
    const std::string routine = race.has_graph() ? "graph" : race.routine;
    const Index order = standings.front().n;
    document.update(driver::describe_timed_work(routine));
    document.update({{"format", Table::json_format}, {"n", order}});
    print_standings(standings);
    if (!options.json_file.empty()) driver::write_json(options.json_file, document);
    if (!race.csv_file.empty()) replace_file(race.csv_file, standings_as_csv(standings));
    if (!race.chart_file.empty()) {
        const std::string title = fmt::format(
            "{}{}{}: median Gflop/s, with the range of {} rounds",
            race.simulated ? "Simulated " : "", routine,
            order > 0 && options.orders.size() <= 1 ? fmt::format(", N = {}", order) : "", rounds);
        replace_file(race.chart_file, standings_as_chart(standings, title));
    }
    return all_passed;
}

}  // namespace inlay::bench
