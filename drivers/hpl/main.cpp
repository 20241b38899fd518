#include <cstdlib>

#include "drivers/health/checkup.hpp"
#include "drivers/hpl/campaign.hpp"
#include "drivers/hpl/dry_run.hpp"
#include "drivers/hpl/monitor.hpp"

namespace inlay::hpl {
namespace {

bool check_machine(const Options& options, const Communicator& job) {
    const Site site(options, job);
    const Monitor monitor(site.engine(), job, site.machine, options.stall_timeout,
                          [](const auto& /*stall*/) {});
    return health::check_up(site.engine(), site.machine);
}

bool benchmark(Options& options, const Communicator& job) {
    const bool speaks = job.rank() == 0;
    const Input input = load_input(options, job);
    for (const std::string& warning : input.warnings) {
        if (speaks) driver::say("warning: " + warning);
    }
    Site site(options, job);
    const auto gpu_model = stand_in(site.machine, options);
    const Plan plan = make_plan(input, options, site.machine, job);
    for (const std::string& note : plan.notes) {
        if (speaks) driver::say(note);
    }
    if (options.dry_run) {
        job.agree([&] {
            if (speaks) show_plan(plan, site, options);
        });
        return true;
    }
    const bool passed = run_campaign(site, plan, options);
    site.engine().write_traces();
    return passed;
}

int run(const driver::Arguments& arguments, const Communicator& job) {
    std::optional<Options> options = parse_options(arguments, job);
    if (!options) return EXIT_SUCCESS;
    const bool good = options->check ? check_machine(*options, job) : benchmark(*options, job);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace inlay::hpl

int main(int argc, char** argv) {
    return inlay::driver::run_program("inlay-hpl", argc, argv, inlay::hpl::run);
}
