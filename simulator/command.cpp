#include "simulator/command.hpp"

#include "algorithms/lu/lu_plan.hpp"
#include "drivers/common/analysis.hpp"
#include "drivers/hpl/quantity_option.hpp"
#include "inlay/version.h"
#include "simulator/simulation.hpp"

namespace inlay::simulator {
namespace {

using driver::add_number;
using driver::MachineDescription;
using hpl::Quantity;

class Command {
public:
    Command() {
        app_.set_version_flag("--version", "Inlay " INLAY_VERSION);
        app_.option_defaults()->always_capture_default();
        add_work();
        add_machine();
        add_policy();
        app_.add_option("--trace", request_.engine.files.trace,
                        "Chrome's trace (.json) or a chart (.svg)");
        app_.add_option("--dag", request_.engine.files.dag,
                        "The tasks, for Graphviz or --graph (.json)");
        app_.add_option("--json", json_file_, "Also write the result here");
    }

    /// Null if the arguments only ask for help.
    nlohmann::json run(const driver::Arguments& arguments) {
        if (!driver::parse(app_, arguments, {})) return nullptr;
        request_.machine = chosen_machine();
        if (request_.engine.scheduler.empty())
            request_.engine.scheduler = PolicyMaker::default_name;
        const auto& [trace, dag] = request_.engine.files;
        require_writable(
            {json_file_, trace, dag},
            {MachineDescription::named().contains(machine_) ? "" : machine_, request_.graph_file});
        nlohmann::json result = simulate(request_);
        if (!json_file_.empty()) replace_file(json_file_, json_text(result) + "\n");
        return result;
    }

private:
    void add_work() {
        app_.add_option("routine", request_.routine, "hpl is HPL's solve")
            ->check(CLI::IsMember(driver::names_of_timed_work()));
        add_number(app_, "-N", request_.order, "The order", {1, 1 << 22});
        add_number(app_, "--nb", request_.width, "The tile width; 0 chooses it", {0, widest_panel});
        add_number(app_, "--mb", request_.height, "The tile height; 0 chooses it", {0, 1 << 22});
        add_number(app_, "-P", request_.grid_rows, "Process rows; 0 chooses them",
                   {0, MachineDescription::most_hosts});
        app_.add_option("--graph", request_.graph_file,
                        "Tasks in place of a routine: Inlay's or WfCommons' JSON, .dot or .stg")
            ->excludes("routine", "-N", "--nb", "--mb", "-P");
        add_number(app_, "--noise", request_.noise, "How far tasks' times vary, as 0.05 for 5%",
                   {0, 1, "SHARE"});
        add_number(app_, "--seed", request_.seed, "Of that noise", {0, UINT32_MAX});
    }

    void add_machine() {
        const driver::Numbers factor{1e-3, 1e3, "FACTOR"};
        app_.add_option("--machine", machine_,
                        "pcie, nvlink, or a machine's file, as `inlay info` writes");
        add_number(app_, "--cpus", given_.cores.count, "CPU workers on each host",
                   {0, MachineDescription::most_cores});
        add_number(app_, "--gpus", gpus_, "GPUs on each host", {0, MachineDescription::most_gpus});
        app_.add_option("--core-model", given_.cores.model,
                        "A shipped model's name, or a stored one's file");
        app_.add_option("--gpu-model", each_gpu_.model, "Likewise");
        add_number(app_, "--core-speed", given_.cores.speed, "Multiplies the model's rates",
                   factor);
        add_number(app_, "--gpu-speed", each_gpu_.speed, "Likewise", factor);
        add_number(app_, "--gpu-memory", each_gpu_.memory, "Of each GPU, as 12G",
                   driver::sizes_in_bytes(1e6));
        add_number(app_, "--peer-bus", given_.peer_bus,
                   "Bytes a second between GPUs, as 300e9; 0 for the host's bus",
                   with_units({0, 1e15, "RATE"}, Quantity::byte_rate));
        add_number(app_, "--ranks", given_.hosts.count, "Hosts, with one rank on each",
                   {1, MachineDescription::most_hosts});
        add_number(app_, "--link", given_.hosts.link,
                   "Each way on a host's link, as 25GB/s or 200Gb",
                   with_units({1e3, 1e15, "RATE"}, Quantity::byte_rate));
        add_number(app_, "--latency", given_.hosts.latency, "Of a short message, as 2us",
                   with_units({0, 1, "TIME"}, Quantity::time));
    }

    void add_policy() {
        EngineOptions& engine = request_.engine;
        app_.add_option(
            "--sched", engine.scheduler = read_settings().options.scheduler,
            "inlay, another that `inlay info` lists, or the path of a plug-in or a Python file");
        app_.add_option("--sched-opt", engine.scheduler_options, "KEY=VALUE, for the policy")
            ->allow_extra_args(false);
        app_.add_option(
                "--eviction", request_.eviction,
                "Planned by the graph, or on demand; auto plans for a policy that follows the plan")
            ->check(CLI::IsMember({"auto", "planned", "demand"}));
        add_number(app_, "--window", engine.window, "Most tasks that are submitted ahead",
                   {1, 1 << 24});
    }

    /// The options that are given replace what the machine says.
    [[nodiscard]] MachineDescription chosen_machine() const {
        const bool is_named = MachineDescription::named().contains(machine_);
        MachineDescription machine = is_named ? MachineDescription::named().at(machine_)
                                              : MachineDescription::read(machine_);
        const auto replace = [&](const char* option, auto& value, const auto& given) {
            if (app_.count(option) > 0) value = given;
        };
        if (app_.count("--gpus") > 0) {
            require(is_named || gpus_ <= std::ssize(machine.gpus),
                    "the machine {} has only {} GPUs", machine_, machine.gpus.size());
            machine.gpus.resize(gpus_);
            for (auto& link : machine.links)
                std::erase_if(link.gpus, [&](int gpu) { return gpu >= gpus_; });
        }
        replace("--cpus", machine.cores.count, given_.cores.count);
        replace("--core-model", machine.cores.model, given_.cores.model);
        replace("--core-speed", machine.cores.speed, given_.cores.speed);
        replace("--peer-bus", machine.peer_bus, given_.peer_bus);
        replace("--ranks", machine.hosts.count, given_.hosts.count);
        replace("--link", machine.hosts.link, given_.hosts.link);
        replace("--latency", machine.hosts.latency, given_.hosts.latency);
        if (app_.count("--peer-bus") > 0 && machine.peers == MachineDescription::Peers::bus)
            machine.peers = MachineDescription::Peers::pairs;
        for (auto& gpu : machine.gpus) {
            replace("--gpu-model", gpu.model, each_gpu_.model);
            replace("--gpu-speed", gpu.speed, each_gpu_.speed);
            replace("--gpu-memory", gpu.memory, each_gpu_.memory);
            if (gpu.bus == 0) gpu.bus = ModelStore::open(gpu.model)->rates().bus;
        }
        return machine;
    }

    CLI::App app_{"Runs Inlay's algorithms and policies on a simulated machine.", "inlay simulate"};
    Request request_;
    std::string machine_ = "pcie";
    MachineDescription given_;
    MachineDescription::Gpu each_gpu_;
    int gpus_ = 1;
    std::string json_file_;
};

void print(const nlohmann::json& result) {
    const auto text = [&](const char* key) {
        return result[key].is_string() ? result[key].get<std::string>() : result[key].dump();
    };
    fmt::print("Simulated {}, on {}{} cores and {} GPUs of {}, with {}{}\n",
               result.contains("graph")
                   ? text("graph")
                   : fmt::format("{}, N = {}, NB = {}", text("routine"), text("n"), text("nb")),
               result["ranks"] == 1 ? ""
                                    : fmt::format("{} x {} hosts, each with ",
                                                  int(result["grid"][0]), int(result["grid"][1])),
               text("cpus"), text("gpus"), text("machine_name"), text("scheduler"),
               result["rewrite"] == true ? " (a rewrite)" : "");
    const driver::Analysis analysis = result;
    fmt::print(
        "{:.4f} s, {:.1f} Gflop/s; cores idle {:.1f}%, GPUs idle {:.1f}%; {:.3f} x the lower "
        "bound\n",
        analysis.seconds, double(result["gflops"]), 100 * analysis.mean_idle(false),
        100 * analysis.mean_idle(true), analysis.over_bound());
    if (!result.contains("recorded_seconds")) return;
    fmt::print(
        "The recorded run took {:.4f} s. {} tasks took their measured times here, and the rest "
        "their models'\n",
        double(result["recorded_seconds"]), text("replayed_tasks"));
}

}  // namespace

void run_command(const driver::Arguments& arguments, const Communicator& ranks) {
    require(ranks.size() == 1,
            "the simulator runs as one process: give it --ranks, and no launcher");
    if (const nlohmann::json result = Command().run(arguments); !result.is_null()) print(result);
}

nlohmann::json result_of(const driver::Arguments& arguments) {
    return Command().run(arguments);
}

}  // namespace inlay::simulator
