#include <fmt/format.h>

#include <cstdlib>

#include "drivers/hpl/campaign.hpp"

namespace inlay::hpl {
namespace {

int run(const driver::Arguments& arguments, const Communicator& ranks) {
    std::optional<Options> options = parse_options(arguments, ranks);
    if (!options) return EXIT_SUCCESS;
    const bool speaks = ranks.rank() == 0;
    const Input input = load_input(*options, ranks);
    for (const std::string& warning : input.warnings) {
        if (speaks) driver::say("warning: " + warning);
    }

    Engine engine(options->engine, ranks);
    engine.set_panel_method(options->panel);
    driver::Machine machine = driver::survey(engine);
    for (driver::RankInfo& rank : machine) {
        rank.network.bandwidth = options->link.value_or(rank.network.bandwidth);
        rank.network.latency = options->latency.value_or(rank.network.latency);
    }
    const Plan plan = make_plan(input, *options, machine);
    for (const std::string& note : plan.notes) {
        if (speaks) driver::say(note);
    }
    if (options->dry_run) {
        if (speaks) std::fputs(format_dry_run(plan, machine).c_str(), stdout);
        return EXIT_SUCCESS;
    }
    const bool passed = run_campaign(engine, machine, plan, *options);
    engine.write_traces();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace inlay::hpl

int main(int argc, char** argv) {
    return inlay::driver::run_program("inlay-hpl", argc, argv, inlay::hpl::run);
}
