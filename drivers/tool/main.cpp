#include <CLI/CLI.hpp>
#include <cstdlib>

#include "drivers/tool/bench.hpp"

namespace inlay::bench {
namespace {

void add_bench_options(CLI::App& app, Options& options) {
    const CLI::Range size(1, std::numeric_limits<int>::max(), "");
    app.add_option("-N", options.orders, "Orders (default: one that takes about a second)")
        ->delimiter(',')
        ->check(size)
        ->type_name("n,n");
    app.add_option("--nb", options.blocks, "Block sizes (default: the fastest)")
        ->delimiter(',')
        ->check(size)
        ->type_name("n,n");
    app.add_option("-P", options.grid_rows, "Process rows")->check(size)->type_name("n");
    app.add_option("--repeat", options.rounds, "Rounds; the median is shown (default: 3)")
        ->check(size)
        ->type_name("n");
    app.add_flag("--no-peers", options.without_peers, "Time Inlay alone");
    app.add_option("--json", options.json_file, "Also write the results here")->type_name("FILE");
    driver::add_engine_options(app, options.engine);
}

int run(const driver::Arguments& arguments, const Communicator& ranks) {
    CLI::App app("Inlay's tools.", "inlay");
    app.set_version_flag("--version", driver::version_line);
    app.require_subcommand(1);
    CLI::App& bench = *app.add_subcommand("bench", "Time Inlay beside its peers");
    bench.require_subcommand(1);
    Options options;
    add_bench_options(*bench.add_subcommand("getrf", "HPL's solve"), options);
    if (!driver::parse(app, arguments, ranks)) return EXIT_SUCCESS;
    return bench_getrf(options, ranks) ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace inlay::bench

int main(int argc, char** argv) {
    return inlay::driver::run_program("inlay", argc, argv, inlay::bench::run);
}
