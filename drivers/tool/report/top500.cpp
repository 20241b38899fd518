#include "drivers/tool/report/top500.hpp"

#include <fmt/ranges.h>

#include "drivers/acceptance/expectations.hpp"
#include "drivers/health/wording.hpp"
#include "drivers/tool/report/html.hpp"
#include "runtime/machine/host_memory.hpp"

namespace inlay::report {
namespace {

/// Why its best run cannot be entered, if it cannot.
const char* objection_to(const health::Summary& step) {
    const std::optional<health::Run>& best = step.course.best_run();
    if (step.job.benchmark != "HPL") return "TOP500 asks for HPL in FP64, and this is not HPL.";
    if (step.verdict().ranking) return "Each node or GPU ran alone.";
    if (!best || best->n == 0 || best->result != "passed" ||
        !(best->residual < health::hpls_threshold))
        return "The fastest run did not pass HPL's check, or there is none.";
    return nullptr;
}

/// Such as "16 x this, 1 x that".
std::string census(const std::map<std::string, std::set<std::string>>& parts_by_kind,
                   const char* between) {
    Words kinds;
    for (const auto& [kind, parts] : parts_by_kind)
        kinds.push_back(fmt::format("{} {} {}", parts.size(), between, kind));
    return kinds.empty() ? "none" : fmt::format("{}", fmt::join(kinds, ", "));
}

}  // namespace

std::string top500_section(const health::Summary& step, std::optional<double> peak) {
    const std::string heading = "For a TOP500 entry";
    if (const char* const objection = objection_to(step))
        return section(heading, element("p", std::string("There are no figures. ") + objection));
    const health::JobRecord& job = step.job;
    const health::Run& best = *step.course.best_run();
    std::map<std::string, std::set<std::string>> processors;
    std::map<std::string, std::set<std::string>> gpus;
    for (const health::RankRecord& rank : job.ranks) {
        processors[rank.processor].insert(rank.host);
        for (std::size_t gpu = 0; gpu < std::min(rank.gpus.size(), rank.gpu_uuids.size()); ++gpu)
            gpus[rank.gpus[gpu]].insert(rank.gpu_uuids[gpu]);
    }
    acceptance::Figures totals;
    for (const auto& [host, own] : acceptance::figures_by_host({step})) {
        for (const auto& [key, figure] : own) totals[key] += figure;
    }
    Words rows;
    Words unknown{"Nhalf, the N that reaches half of Rmax. It needs a sweep of smaller sizes.",
                  "The power of the whole system, which needs a meter. The GPUs' sensors leave out "
                  "the processors and the network.",
                  "The names of the site, the manufacturer, the interconnect, the operating system "
                  "and the MPI.",
                  "The processors' clock, and how many cores the list counts for a GPU."};
    const auto add = [&](const char* name, const std::string& value) {
        rows.push_back(row({name, value}));
    };
    add("Rmax", health::format_rate(1e9 * best.gflops, "flop/s"));
    add("Nmax", std::to_string(best.n));
    add("That run", fmt::format("{}, in {}, with a residual of {:.3g}", best.name(),
                                health::format_duration(best.seconds), *best.residual));
    if (peak) {
        add("Rpeak, as given", health::format_rate(*peak, "flop/s"));
    } else {
        unknown.insert(unknown.begin(),
                       "Rpeak. It comes from the data sheets, and is the key 'peak' of --expect.");
    }
    add("Nodes", census(processors, "with"));
    if (totals.contains("cores"))
        add("Processor cores", fmt::format("{:.0f}, that the job could use", totals["cores"]));
    add("Accelerators", census(gpus, "x"));
    if (totals.contains("memory")) add("Memory of the nodes", format_bytes(totals["memory"]));
    if (best.gflops_per_watt > 0)
        add("Power of the GPUs alone",
            health::format_rate(best.gflops / *best.gflops_per_watt, "W"));
    add("Math libraries", fmt::format("Inlay {}, {}, {}", job.inlay, job.ranks.front().blas,
                                      fmt::join(job.libraries, ", ")));
    return section(heading,
                   table({}, rows) +
                       element("p", "An entry also asks for these, which Inlay cannot know:") +
                       list_of(unknown));
}

}  // namespace inlay::report
