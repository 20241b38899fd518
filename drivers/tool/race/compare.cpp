#include "drivers/tool/race/compare.hpp"

#include <fmt/ranges.h>

#include <set>
#include <sstream>

#include "drivers/tool/bench/hpl.hpp"
#include "drivers/tool/bench/table.hpp"
#include "drivers/tool/race/standings.hpp"
#include "runtime/starpu/scheduler.hpp"
#include "runtime/starpu/workers.hpp"
#include "simulator/command.hpp"
#include "simulator/simulation.hpp"

namespace inlay::bench {
namespace {

using Words = std::vector<std::string>;
using Choices = std::vector<std::pair<std::string, std::string>>;  // keys, each with a value

/// A policy with one choice of each thing that is swept. 0 leaves a number to its default.
struct Entrant {
    std::string policy;
    Words given;  ///< Those of --sched-opt that it takes.
    Words swept;
    Choices settings{};  ///< --gpus, and the options that only the simulator knows.
    Index order = 0;
    Index block = 0;
    std::size_t gpu_memory = 0;
    std::vector<Lap> laps{};

    [[nodiscard]] std::string described() const {
        std::string text = policy;
        for (const std::string& option : swept) text += ", " + option;
        for (const auto& [option, value] : settings) text += fmt::format(", {} {}", option, value);
        if (order > 0) text += fmt::format(", N = {}", order);
        if (block > 0) text += fmt::format(", NB = {}", block);
        return gpu_memory > 0 ? text + ", " + format_bytes(double(gpu_memory)) : text;
    }
};

using Lists = std::vector<std::pair<std::string, Words>>;

/// Every way to take one value from each list.
std::vector<Choices> combinations(const Lists& lists) {
    std::vector<Choices> all(1);
    for (const auto& [key, values] : lists) {
        for (const Choices& shorter : std::exchange(all, {})) {
            for (const std::string& value : values)
                all.emplace_back(shorter).emplace_back(key, value);
        }
    }
    return all;
}

std::string key_of(const std::string& option) {
    return option.substr(0, option.find('='));
}

Lists sweeps_of(const Race& race) {
    Lists lists;
    for (const std::string& sweep : race.sweeps) {
        const std::string key = key_of(sweep);
        require(!key.empty() && key.size() + 1 < sweep.size(),
                "the sweep '{}' is not key=value,value", sweep);
        require(std::ranges::count(lists, key, &Lists::value_type::first) == 0, "{} is swept twice",
                key);
        std::istringstream text(sweep.substr(key.size() + 1));
        Words& values = lists.emplace_back(key, Words{}).second;
        for (std::string value; std::getline(text, value, ',');) values.push_back(value);
    }
    return lists;
}

Words as_options(const Choices& choices) {
    Words options;
    for (const auto& [key, value] : choices) options.push_back(fmt::format("{}={}", key, value));
    return options;
}

/// Each policy with each choice of the options that it takes. Throws for one that none takes.
std::vector<Entrant> tuned_policies(const Race& race, const Words& given) {
    const Lists sweeps = sweeps_of(race);
    Words all = given;
    std::ranges::copy(as_options(combinations(sweeps).front()), std::back_inserter(all));
    std::set<std::string> taken;
    std::vector<Entrant> entrants;
    for (const std::string& policy :
         or_else(race.policies, {Scheduler::own_name, "dmdas", "prio", "lws"})) {
        race.simulated ? void(simulator::policy_to_simulate(policy)) : void(Scheduler(policy, {}));
        const auto keys =
            all.empty() ? std::set<std::string>{} : simulator::options_taken_by(policy, all);
        taken.insert(keys.begin(), keys.end());
        Words its_given = given;
        std::erase_if(its_given,
                      [&](const std::string& option) { return !keys.contains(key_of(option)); });
        Lists its_sweeps = sweeps;
        std::erase_if(its_sweeps, [&](const auto& sweep) { return !keys.contains(sweep.first); });
        for (const Choices& swept : combinations(its_sweeps))
            entrants.push_back({policy, its_given, as_options(swept)});
    }
    for (const std::string& option : all) {
        require(taken.contains(key_of(option)),
                "no policy in the race has the option '{}'; they have {}", key_of(option),
                taken.empty() ? "none" : fmt::to_string(fmt::join(taken, ", ")));
    }
    return entrants;
}

Lists settings_of(const Race& race) {
    Lists lists = race.for_simulator;
    if (!race.gpu_counts.empty()) lists.emplace(lists.begin(), "--gpus", Words{});
    for (const int count : race.gpu_counts) lists.front().second.push_back(std::to_string(count));
    return lists;
}

std::vector<Entrant> entrants_of(const Race& race, const Options& options) {
    const std::vector<Entrant> policies = tuned_policies(race, options.engine.scheduler_options);
    std::vector<Entrant> entrants;
    for (const Choices& settings : combinations(settings_of(race))) {
        for (const Index order : or_else(options.orders, {0})) {
            for (const std::size_t memory : or_else(race.gpu_memories, {0})) {
                for (const Entrant& tuned : policies) {
                    for (const Index block : or_else(options.blocks, {0}))
                        entrants.push_back({tuned.policy, tuned.given, tuned.swept, settings, order,
                                            block, memory});
                }
            }
        }
    }
    return entrants;
}

EngineOptions options_for(const Entrant& entrant, EngineOptions options) {
    options.scheduler_options = entrant.given;
    std::ranges::copy(entrant.swept, std::back_inserter(options.scheduler_options));
    for (const auto& [option, value] : entrant.settings) {
        if (option == "--gpus") options.resources.gpus = std::stoi(value);
    }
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
        if (entrant.block == 0 && race.is_hpl() && race.gpu_memories.size() <= 1 &&
            race.gpu_counts.size() <= 1)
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
    driver::Arguments words;
    const auto add = [&](const char* option, const auto& value, bool given = true) {
        if (given) words.insert(words.end(), {option, fmt::to_string(value)});
    };
    race.has_graph() ? add("--graph", race.graph_file) : words.push_back(race.routine);
    for (const auto& [option, value] : entrant.settings) add(option.c_str(), value);
    add("-N", entrant.order, entrant.order > 0);
    add("--nb", entrant.block, entrant.block > 0);
    add("--cpus", options.resources.cpus, options.resources.cpus != automatic);
    add("--gpu-memory", entrant.gpu_memory, entrant.gpu_memory > 0);
    add("--window", options.window);
    add("--trace", options.files.trace, !options.files.trace.empty());
    add("--dag", options.files.dag, !options.files.dag.empty());
    add("--noise", race.noise);
    add("--seed", race.first_seed + round - 1);
    add("--sched", options.scheduler);
    for (const std::string& option : options.scheduler_options) add("--sched-opt", option);
    try {
        const nlohmann::json result = simulator::result_of(words);
        Lap lap = result;
        lap.simulators_result = result;
        return lap;
    } catch (const Error& error) {
        driver::say(fmt::format("error: {}", error.what()));
        return {};
    }
}

Placing placing_of(Entrant& entrant, const Race& race, bool width_was_asked) {
    // A graph that gives only times has no rate.
    const auto speed = [](const Lap& lap) { return lap.gflops > 0 ? lap.gflops : 1 / lap.seconds; };
    std::ranges::sort(entrant.laps, {}, speed);
    Lap median = entrant.laps[(entrant.laps.size() - 1) / 2];
    std::vector<double> rates;
    for (const Lap& lap : entrant.laps) {
        rates.push_back(lap.gflops);
        if (lap.passed == false) median.passed = false;
    }
    std::map<std::string, std::string> settings;
    for (std::size_t place = 0; const auto& [option, values] : settings_of(race)) {
        if (values.size() > 1)
            settings[option.substr(option.find_first_not_of('-'))] = entrant.settings[place].second;
        ++place;
    }
    return {median,
            entrant.policy,
            entrant.swept,
            settings,
            width_was_asked ? entrant.block : 0,
            Index(entrant.gpu_memory),
            rates,
            (speed(entrant.laps.back()) - speed(entrant.laps.front())) / speed(median)};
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
            standings.emplace_back(placing_of(entrant, race, !options.blocks.empty()));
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
            "{}{}{}{}: median Gflop/s, with the range of {} rounds",
            race.simulated ? "Simulated " : "", routine,
            race.simulated && !standings.front().settings.contains("machine")
                ? " on " + standings.front().simulators_result.value("machine_name", "")
                : "",
            order > 0 && options.orders.size() <= 1 ? fmt::format(", N = {}", order) : "", rounds);
        replace_file(race.chart_file, standings_as_chart(standings, title));
    }
    return all_passed;
}

}  // namespace inlay::bench
