#include <cstdlib>

#include "drivers/hpl/campaign.hpp"
#include "drivers/hpl/dry_run.hpp"

namespace inlay::hpl {
namespace {

void require_outputs(const Input& input, const Options& options) {
    const std::string output = input.writes_file() && !options.dry_run ? input.output_file : "";
    const auto& [trace, dag] = options.engine.files;
    require_writable({options.json_file, output, trace, dag, options.metrics_file},
                     {options.file, options.dat_file});
}

bool benchmark(Options& options, const Communicator& job) {
    const bool speaks = job.rank() == 0;
    const Input input = options.check ? Input{} : load_input(options, job);
    std::optional<Metrics> metrics;
    job.agree([&] {
        if (speaks) require_outputs(input, options);
        metrics.emplace(speaks ? options.metrics_file : "");
    });
    if (options.dry_run) options.engine.files = {};  // it has no tasks to put in their place
    Site site(options, job);
    const auto gpu_model = stand_in(site.machine, options);
    const Plan plan = options.check ? Plan{} : make_plan(input, options, site.machine, job);
    for (const std::string& note : plan.notes) {
        if (speaks) driver::say(note);
    }
    if (options.dry_run) {
        job.agree([&] {
            if (speaks) show_plan(plan, site, options);
        });
        return true;
    }
    const bool passed = run_campaign(site, plan, options, {*metrics});
    site.engine().write_traces();
    return passed;
}

int run(const driver::Arguments& arguments, const Communicator& job) {
    std::optional<Options> options = parse_options(arguments, job, add_own_options);
    if (!options) return EXIT_SUCCESS;
    return benchmark(*options, job) ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace inlay::hpl

int main(int argc, char** argv) {
    return inlay::driver::run_program("inlay-hpl", argc, argv, inlay::hpl::run);
}
