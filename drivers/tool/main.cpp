#include <cstdlib>

#include "drivers/common/number_option.hpp"
#include "drivers/common/timed_work.hpp"
#include "drivers/tool/accept.hpp"
#include "drivers/tool/bench/bench.hpp"
#include "drivers/tool/bench/transfer.hpp"
#include "drivers/tool/info.hpp"
#include "drivers/tool/models.hpp"
#include "drivers/tool/race/compare.hpp"
#include "drivers/tool/race/overhead.hpp"
#include "drivers/tool/report/page.hpp"
#include "drivers/tool/run.hpp"
#include "simulator/command.hpp"

namespace inlay::bench {
namespace {

using driver::add_number;
using driver::add_numbers;

const driver::Numbers positive{1, std::numeric_limits<int>::max()};

/// The subcommands, and what each does once the command line has been read.
class Tool {
public:
    explicit Tool(const Communicator& ranks) : ranks_(ranks) {
        app_.set_version_flag("--version", driver::version_line);
        app_.require_subcommand(1);
        CLI::App& bench = *app_.add_subcommand("bench", "Time Inlay beside its peers");
        bench.require_subcommand(1);
        for (const Benchmark& benchmark : routines_benchmarks()) add_routine(bench, benchmark);
        add_all(bench);
        add_hpl(bench);
        add_routine(bench, batched_benchmark());
        add_mixed(bench);
        add_transfer(bench);
        add_scheduling(bench);
        add_models();
        add_compare();
        app_.add_subcommand("accept", acceptance::accept_summary);
        add_report();
        app_.add_subcommand("simulate", simulator::summary);
        app_.add_subcommand("run", driver::run_summary);
        add_info();
    }

    int run(const driver::Arguments& arguments) {
        if (!arguments.empty() && arguments.front() == "simulate") {
            simulator::run_command({arguments.begin() + 1, arguments.end()}, ranks_);
            return EXIT_SUCCESS;
        }
        if (!arguments.empty() && arguments.front() == "accept")
            return acceptance::accept_cluster({arguments.begin() + 1, arguments.end()}, ranks_);
        return !driver::parse(app_, arguments, ranks_) || chosen_() ? EXIT_SUCCESS : EXIT_FAILURE;
    }

private:
    CLI::App& add(CLI::App& parent, const char* name, const char* help,
                  const std::function<bool()>& action) {
        CLI::App& command = *parent.add_subcommand(name, help);
        command.callback([this, action] { chosen_ = action; });
        driver::add_engine_options(command, options_.engine);
        return command;
    }

    void add_rounds(CLI::App& command) {
        add_number(command, "--repeat", options_.rounds, "Rounds; the median is shown (default: 3)",
                   positive);
    }

    void add_rounds_and_json(CLI::App& command) {
        add_rounds(command);
        command.add_option("--json", options_.json_file, "Also write the results here")
            ->type_name("FILE");
    }

    CLI::App& add_benchmark(CLI::App& parent, const Benchmark& benchmark) {
        return add(parent, benchmark.name, benchmark.help,
                   [this, benchmark] { return bench({benchmark}, options_, ranks_); });
    }

    void add_batch(CLI::App& command) {
        command.add_option("--routine", options_.batched_routines, "(default: gemm)")
            ->delimiter(',')
            ->check(CLI::IsMember({"gemm", "getrf", "getrs", "gesv", "getri", "potrf", "potrs",
                                   "posv", "trsm", "geqrf", "gels", "heev", "svd"}));
        command
            .add_option("--size", options_.batch_mebibytes,
                        "MiB that A's items take in FP64 (default: 512, or 32 with no GPU)")
            ->delimiter(',')
            ->check(CLI::Range(1, 1 << 13));
    }

    void add_orders(CLI::App& command) {
        add_numbers(command, "-N", options_.orders,
                    "Orders (default: one that takes about a second)", positive);
    }

    void add_tiles_and_grid(CLI::App& command) {
        add_numbers(command, "--nb", options_.blocks,
                    "Tile widths, or block sizes on a grid (default: the fastest)", positive);
        add_number(command, "-P", options_.grid_rows, "Process rows", positive);
    }

    void add_hpl(CLI::App& parent) {
        CLI::App& command =
            add(parent, driver::hpl_solve_name, "HPL's solve, which does not keep L",
                [this] { return bench_hpl(options_, ranks_); });
        add_orders(command);
        add_tiles_and_grid(command);
        add_peers(command);
        driver::add_math_option(command, options_.math);
    }

    void add_routine(CLI::App& parent, const Benchmark& benchmark) {
        using Columns = Benchmark::Columns;
        CLI::App& command = add_benchmark(parent, benchmark);
        add_orders(command);
        if (benchmark.columns != Columns::of_batch) add_tiles_and_grid(command);
        if (benchmark.columns == Columns::as_rows || benchmark.columns == Columns::one)
            add_numbers(command, "--rhs", options_.right_hand_sides, "Columns of B", positive);
        if (benchmark.columns == Columns::of_vectors) {
            add_numbers(command, "--vectors", options_.right_hand_sides,
                        "How many vectors, from the first on; 0 for values only (default: all)",
                        {0, positive.most});
        }
        if (benchmark.choice == Benchmark::Choice::triangle)
            command.add_flag("--upper", options_.upper, "Use the upper triangle");
        if (benchmark.choice == Benchmark::Choice::rows ||
            benchmark.choice == Benchmark::Choice::more_rows) {
            add_number(command, "-M", options_.rows, "Rows of A, which has N columns", positive);
        }
        add_types(command);
        add_place_and_peers(command);
        if (benchmark.columns == Columns::of_batch) return add_batch(command);
        driver::add_math_option(command, options_.math);
        add_sweep(command);
    }

    void add_all(CLI::App& parent) {
        CLI::App& command = add(parent, "all", "Each of those routines in turn", [this] {
            std::vector<Benchmark> chosen = routines_benchmarks();
            std::erase_if(chosen, [&](const Benchmark& one) {
                return !only_.empty() && std::ranges::count(only_, one.name) == 0;
            });
            return bench(chosen, options_, ranks_);
        });
        std::vector<std::string> names;
        for (const Benchmark& benchmark : routines_benchmarks()) names.emplace_back(benchmark.name);
        command.add_option("--only", only_, "Some of them")
            ->delimiter(',')
            ->check(CLI::IsMember(names).description("NAME,NAME"));
        add_orders(command);
        add_types(command);
        add_place_and_peers(command);
        add_sweep(command);
    }

    void add_types(CLI::App& command) {
        command
            .add_option("--type", options_.types,
                        "BLAS's letters; h is FP16 and b is BF16 (default: d)")
            ->delimiter(',')
            ->check(CLI::IsMember({"s", "d", "c", "z", "h", "b"}));
    }

    void add_sweep(CLI::App& command) {
        CLI::Option* const sweep =
            command
                .add_flag("--sweep", options_.sweeps,
                          "Try oblong shapes at each order too, and chart the ratios")
                ->excludes("--no-peers");
        for (const char* const shape : {"-M", "--rhs", "--vectors"}) {
            if (CLI::Option* const given = command.get_option_no_throw(shape))
                sweep->excludes(given);
        }
        command.add_option("--chart", options_.chart_file, "Also draw the sweep, as SVG")
            ->type_name("FILE")
            ->needs(sweep);
    }

    void add_mixed(CLI::App& parent) {
        CLI::App& command = add_benchmark(parent, mixed_benchmark());
        add_numbers(command, "-N", options_.orders, "Orders", positive);
        add_numbers(command, "--nb", options_.blocks, "Panel widths (default: the fastest)",
                    positive);
        command
            .add_option("--type", options_.types,
                        "Of the updates: s, t for TF32, or h for FP16 (default: h on a GPU)")
            ->delimiter(',')
            ->check(CLI::IsMember({"s", "t", "h"}));
        command.add_flag("--random", options_.random,
                         "A random matrix, not a diagonally dominant one");
        add_place_and_peers(command);
    }

    void add_place_and_peers(CLI::App& command) {
        command
            .add_option("--data", options_.data,
                        "Where the operands are (default: the GPU, if any)")
            ->check(CLI::IsMember({"host", "pinned", "device"}));
        add_peers(command);
    }

    void add_peers(CLI::App& command) {
        command.add_flag("--no-peers", options_.without_peers, "Time Inlay alone");
        add_rounds_and_json(command);
    }

    void add_transfer(CLI::App& parent) {
        CLI::App& command =
            add(parent, "transfer", "Bandwidth between the host and the GPUs", [this] {
                require_writable({options_.json_file});
                Engine engine(options_.engine, ranks_);
                bench_transfer(engine, transfer_bytes_, options_.rounds, options_.json_file);
                return true;
            });
        add_number(command, "--size", transfer_bytes_, "Of each copy (default: 256M)",
                   driver::sizes_in_bytes());
        add_rounds_and_json(command);
    }

    void add_scheduling(CLI::App& parent) {
        CLI::App& command = add(parent, "scheduling", "The policy's time for each task", [this] {
            bench_scheduling(options_, ranks_);
            return true;
        });
        add_numbers(command, "--tasks", options_.orders, "Tasks in a graph (default: 10000,100000)",
                    positive);
        add_rounds(command);
    }

    void add_info() {
        CLI::App& command =
            add(app_, "info", "Show the topology, devices and library versions", [this] {
                Engine engine(options_.engine, ranks_);
                const std::string text = describe_system(engine);
                if (!expect_file_.empty()) write_expectations(engine, expect_file_);
                if (ranks_.rank() != 0) return true;
                std::fputs(text.c_str(), stdout);
                if (!machine_file_.empty()) write_machine_file(engine, machine_file_);
                return true;
            });
        command.add_option("--machine", machine_file_, "Also describe this node for the simulator")
            ->type_name("FILE");
        command
            .add_option("--expect", expect_file_,
                        "Also measure it, and write a file for `inlay accept`")
            ->type_name("FILE");
    }

    void add_models() {
        add(app_, "calibrate", "Measure every codelet on every kind of worker, and the bus",
            [this] {
                options_.engine.record = true;
                Engine engine(options_.engine, ranks_);
                calibrate(engine);
                return true;
            });
        add(app_, "models", "List this machine's models",
            [this] {
                require_writable({options_.json_file});
                const Engine engine(options_.engine, ranks_);
                if (ranks_.rank() == 0) list_models(engine, options_.json_file);
                return true;
            })
            .add_option("--json", options_.json_file, "Also write them here")
            ->type_name("FILE");
    }

    void add_compare() {
        CLI::App& command = add(app_, "compare", "Race policies, on this node or in the simulator",
                                [this] { return compare(race_, options_, ranks_); });
        for (const char* swept : {"--sched", "--gpus", "--gpu-memory"})
            command.remove_option(command.get_option(swept));
        command.add_option("routine", race_.routine, "Default: hpl, which is HPL's solve")
            ->check(CLI::IsMember(driver::names_of_timed_work()));
        command
            .add_option("--sched", race_.policies,
                        "Names or plug-ins (default: inlay,dmdas,prio,lws)")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->type_name("NAME,NAME");
        add_orders(command);
        add_numbers(command, "--nb", options_.blocks, "Tile widths (default: the fastest)",
                    positive);
        add_numbers(command, "--gpus", race_.gpu_counts, "Numbers of GPUs", {0, 1 << 20});
        add_numbers(command, "--gpu-memory", race_.gpu_memories, "Most data on each GPU, as 4G,12G",
                    driver::sizes_in_bytes(0));
        command.add_option("--sweep", race_.sweeps, "Values of a policy's option; may be repeated")
            ->allow_extra_args(false)
            ->type_name("KEY=A,B");
        command.add_option("--chart", race_.chart_file, "Also draw the results, as SVG")
            ->type_name("FILE");
        command.add_option("--csv", race_.csv_file, "Also write them as CSV")->type_name("FILE");
        add_rounds_and_json(command);
        add_simulated_race(command);
    }

    void add_simulated_race(CLI::App& command) {
        CLI::Option* const simulate =
            command.add_flag("--simulate", race_.simulated, "Race in the simulator");
        add_number(command, "--noise", race_.noise, "How far tasks' times vary, as 0.05 for 5%",
                   {0, 1, "SHARE"})
            ->needs(simulate);
        add_number(command, "--seed", race_.first_seed, "Of the first round's noise",
                   {0, UINT32_MAX})
            ->needs(simulate);
        command.add_option("--graph", race_.graph_file, "As for `inlay simulate`")->needs(simulate);
        for (const char* name :
             {"--machine", "--mb", "-P", "--eviction", "--core-model", "--core-speed",
              "--gpu-model", "--gpu-speed", "--peer-bus", "--ranks", "--link", "--latency"}) {
            const auto pass_on = [this, name](const std::string& values) {
                std::error_code absent;
                race_.for_simulator.emplace_back(name, std::filesystem::exists(values, absent)
                                                           ? std::vector{values}
                                                           : CLI::detail::split(values, ','));
            };
            command
                .add_option_function<std::string>(name, pass_on,
                                                  "As for `inlay simulate`, or a list")
                ->needs(simulate);
        }
    }

    void add_report() {
        CLI::App& command = *app_.add_subcommand("report", "Write a page on inlay-hpl's results");
        command
            .add_option("RESULT", result_files_,
                        "Files of --json, of which earlier ones show what changed, or an "
                        "acceptance's directory")
            ->required()
            ->type_name("");
        command.add_option("-o,--output", page_file_, "The page (default: report.html)")
            ->type_name("FILE");
        command.callback([this] {
            chosen_ = [this] {
                if (ranks_.rank() != 0) return true;
                report::write_page(result_files_, page_file_);
                driver::say("wrote " + page_file_);
                return true;
            };
        });
    }

    Race race_;
    std::vector<std::string> only_;
    std::string machine_file_;
    std::string expect_file_;
    std::vector<std::string> result_files_;
    std::string page_file_ = "report.html";
    const Communicator& ranks_;
    CLI::App app_{"Inlay's tools.", "inlay"};
    std::function<bool()> chosen_;
    Options options_;
    std::size_t transfer_bytes_ = std::size_t{256} << 20;
};

}  // namespace
}  // namespace inlay::bench

int main(int argc, char** argv) {
    // The program may start MPI itself, and must get this process as it was given.
    if (argc > 1 && argv[1] == std::string_view("run"))
        return inlay::driver::run_with_drop_in({argv + 2, argv + argc});
    return inlay::driver::run_program("inlay", argc, argv,
                                      [](const auto& arguments, const auto& ranks) {
                                          return inlay::bench::Tool(ranks).run(arguments);
                                      });
}
