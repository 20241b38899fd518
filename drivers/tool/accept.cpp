#include "drivers/tool/accept.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "drivers/acceptance/directory.hpp"
#include "drivers/health/wording.hpp"
#include "drivers/hpl/campaign.hpp"
#include "drivers/hpl/report.hpp"
#include "drivers/tool/report/page.hpp"

namespace inlay::acceptance {
namespace {

using driver::say;

struct Paths {
    std::string directory;
    std::string expectations;
};

void add_accept_options(CLI::App& app, Paths& paths) {
    app.name("inlay accept")
        ->description(std::string(accept_summary) +
                      ".\nStarted again on the same directory, it does what is left.");
    app.footer("The exit status is 0 for passed, 3 for suspect, and otherwise 1.");
    for (const char* name : {"--trace", "--dag"}) app.remove_option(app.get_option(name));
    app.get_option("--duration")->required()->description("Of the burn-in: 8h, 1:30:00");
    app.add_option("-o,--output", paths.directory, "For the page, the JSON and the nodes to drain")
        ->required()
        ->type_name("DIRECTORY");
    app.add_option("--expect", paths.expectations,
                   "What was bought; `inlay info --expect` writes such a file")
        ->type_name("FILE");
    for (const char* name : {"--output", "--expect"}) {
        app.get_option(name)->check(
            [](const std::string& path) { return path.empty() ? "the name is empty" : ""; });
    }
}

/// Before any "auto" is resolved, as free memory differs from job to job.
std::map<std::string, std::string> describe_problem(const hpl::Input& input,
                                                    const hpl::Options& options) {
    const auto chosen = [](const hpl::Choice& option, const std::vector<Index>& in_file) {
        if (option.share) return fmt::format("{:g}%", 100 * *option.share);
        const std::vector<Index>& values = option.given ? option.values : in_file;
        return !values.empty() ? fmt::format("{}", fmt::join(values, ","))
               : option.given  ? "auto"
                               : "";
    };
    std::vector<std::string> grids;
    grids.reserve(input.grids.size());
    for (const GridSize& grid : input.grids)
        grids.push_back(fmt::format("{} x {}", grid.rows, grid.cols));
    const auto or_none = [](const auto& value) { return value ? fmt::to_string(*value) : ""; };
    constexpr std::array methods{"HPL", "emulated", "HPL-MxP, dominant", "HPL-MxP, scaled"};
    constexpr std::array balances{"", "auto", "none", ""};
    return {
        {"N", chosen(options.order, input.orders)},
        {"NB", chosen(options.block, input.blocks)},
        {"-P", or_none(options.grid_rows)},
        {"-Q", or_none(options.grid_cols)},
        {"the file's grids", fmt::format("{}", fmt::join(grids, ", "))},
        {"PMAP", input.mapping == Layout::row_major ? "0" : "1"},
        {"the threshold", fmt::to_string(input.threshold)},
        {"the number of runs of each size", fmt::to_string(input.variant_count() * options.repeat)},
        {"the benchmark", methods.at(std::size_t(options.method))},
        {"--balance", fmt::format("{}{}", balances.at(std::size_t(options.balance.kind)),
                                  fmt::join(options.balance.column_weights, ","))},
        {"--min-gflops", or_none(options.least_gflops)}};
}

/// The steps in turn, each a job of inlay-hpl's. Rank 0 keeps the directory.
class Acceptance {
public:
    Acceptance(hpl::Options options, Paths paths, const Communicator& job)
        : options_(std::move(options)), paths_(std::move(paths)), job_(job) {
        // A short trial gets a short check, and a burn-in has enough runs to show a drift.
        options_.seconds_of_check = std::min(options_.seconds_of_check, options_.duration);
        options_.seconds_of_run = std::max(0.5, options_.duration / 20);
        options_.resumes = true;
    }

    int run() {
        const AcceptanceRecord record = begin();
        for (const std::string& step : record.steps) {
            if (from_first_rank([&] { return directory_->has_finished(step); })) {
                if (directory_) say(step + ": done already");
            } else {
                run_step(step);
            }
        }
        // A launcher may end the other ranks when one exits with 3, and then give their status.
        std::signal(SIGTERM, SIG_IGN);
        return from_first_rank([&] { return conclude(); });
    }

private:
    /// If it throws there, all ranks throw.
    template <class Find>
    std::invoke_result_t<Find> from_first_rank(const Find& find) {
        std::string text;
        job_.agree([&] {
            if (job_.rank() == 0) text = json_line(find());
        });
        return nlohmann::json::parse(job_.broadcast(text));
    }

    /// An engine keeps this thread to its rank's cores, and the next must find all that the first
    /// did.
    hpl::Site& site_for(const hpl::Options& options) {
        if (site_ && each_ == options.each) return *site_;
        site_.reset();
        topology_.bind_thread(binding_);
        each_ = options.each;
        return site_.emplace(options, job_);
    }

    /// Whatever can be refused is refused before the directory is touched.
    AcceptanceRecord begin() {
        hpl::Input input = hpl::load_input(options_, job_);
        input.device = hpl::Input::to_stdout;
        AcceptanceRecord wanted{describe_problem(input, options_), {}};
        wanted.duration_seconds = options_.duration;
        job_.agree([&] {
            if (job_.rank() == 0 && !paths_.expectations.empty())
                wanted.expected = read_expectations();
            metrics_.emplace(job_.rank() == 0 ? options_.metrics_file : "");
        });
        hpl::Site& site = site_for(options_);
        burn_in_ = plan_burn_in(input, site.machine);
        wanted.machine = driver::describe(site.engine(), site.machine);
        wanted.orders = burn_in_.input.orders;
        wanted.blocks = burn_in_.input.blocks;
        choose_steps(wanted, site.machine);
        require_room(site.machine);
        AcceptanceRecord record = from_first_rank([&] { return open_directory(wanted); });
        burn_in_.input.orders = record.orders;
        burn_in_.input.blocks = record.blocks;
        return record;
    }

    [[nodiscard]] Expectations read_expectations() const {
        const std::string& file = paths_.expectations;
        Expectations expected = Expectations::parse(hpl::read_text(file), file);
        require(options_.method == driver::Method::hpl ||
                    !(expected.floors.contains("hpl") || expected.floors.contains("host_hpl")),
                "{} has a floor for HPL's rate, which {} does not measure", file,
                hpl::benchmark_name(options_.method));
        return expected;
    }

    /// The libraries keep what they load onto a GPU in the earlier steps, so a later engine finds
    /// less.
    [[nodiscard]] hpl::Plan plan_burn_in(const hpl::Input& input, driver::Machine machine) const {
        for (driver::RankInfo& rank : machine) {
            if (rank.gpu_memory > 4.0 * gpu_memory_for_libraries)
                rank.gpu_memory -= gpu_memory_for_libraries;
        }
        return hpl::make_plan(input, options_, machine, job_);
    }

    static void choose_steps(AcceptanceRecord& record, const driver::Machine& machine) {
        record.steps = {"check", "gpus", "hosts", "burn-in"};
        const auto obstacle = hpl::rank_without_own_gpu(machine);
        if (obstacle) std::erase(record.steps, "gpus");
        if (obstacle && driver::has_gpus(machine))
            record.left_out = {"the step 'gpus' " + *obstacle};
    }

    /// The burn-in comes last, and should not be the first to find that it does not fit.
    void require_room(const driver::Machine& machine) const {
        job_.agree([&] {
            for (const auto& [order, setting] : burn_in_.cases()) {
                if (const auto shortage =
                        driver::lay_out(order, setting, machine).shortage(machine))
                    fail(Fault::out_of_memory, "N = {} does not fit: {}", order, *shortage);
            }
        });
    }

    AcceptanceRecord open_directory(const AcceptanceRecord& wanted) {
        directory_.emplace(paths_.directory, wanted);
        std::vector<std::string> outputs = Directory::files_in(paths_.directory);
        outputs.push_back(options_.metrics_file);
        require_writable(outputs, {options_.file, paths_.expectations});
        const AcceptanceRecord& record = directory_->record();
        say(fmt::format("{} in {}: the burn-in has N = {} and NB = {}, for {}",
                        directory_->steps().empty() ? "starting" : "resuming", paths_.directory,
                        fmt::join(record.orders, ","), fmt::join(record.blocks, ","),
                        health::format_duration(record.duration_seconds)));
        for (const std::string& gap : record.left_out)
            say("warning: the machine cannot pass, as " + gap);
        write_reports(*directory_);
        return record;
    }

    void write_reports(const Directory& directory) {
        directory.save();
        replace_file(directory.page(), report::page_on(directory));
        std::vector<std::string> hosts(directory.verdict().drain.size());
        std::ranges::transform(directory.verdict().drain, hosts.begin(), &SickHost::host);
        metrics_->set_hosts_to_drain(hosts);
        metrics_->set_verdict("acceptance", directory.verdict().result);
    }

    void run_step(const std::string& step) {
        hpl::Options options = options_;
        options.json_file = Directory::file_in(paths_.directory, step);
        options.check = step == "check";
        if (step != "burn-in") {
            options.duration = 0;
            options.least_gflops.reset();
        }
        if (step == "gpus" || step == "hosts")
            options.each = step == "gpus" ? hpl::Each::gpu : hpl::Each::node;
        if (directory_)
            say(step + (directory_->find(step) == nullptr ? ": starting" : ": resuming"));
        hpl::Site& site = site_for(options);
        const hpl::Plan plan = options.each ? plan_for_each(options, site) : burn_in_;
        const auto saved = [this](const health::Summary& summary) {
            directory_->update(summary);
            write_reports(*directory_);
        };
        const auto marked = [this] { write_reports(Directory(paths_.directory)); };
        hpl::run_campaign(site, plan, options, {*metrics_, saved, marked});
    }

    /// Three runs, in which a rank holds as much as in the burn-in, as far as that fits.
    hpl::Plan plan_for_each(hpl::Options& options, hpl::Site& site) {
        const double share = double(site.machine.size()) / job_.size();
        const auto order = double(std::ranges::max(burn_in_.input.orders));
        options.largest_order = std::max<Index>(1, Index(order * std::sqrt(share)));
        options.order = {true, {}};
        options.block.values.resize(std::min<std::size_t>(1, options.block.values.size()));
        options.grid_rows = options.grid_cols = std::nullopt;
        options.balance = {};
        options.repeat = 3;
        const std::vector<Index> earlier = from_first_rank([&]() -> std::vector<Index> {
            const health::Summary* const begun = directory_->find(options.step());
            if (begun == nullptr || begun->verdict().problems.empty()) return {};
            return {begun->verdict().problems.front().n, begun->verdict().problems.front().nb};
        });
        if (!earlier.empty()) {
            options.order = {true, {earlier[0]}};
            options.block = {true, {earlier[1]}};
        }
        hpl::Input input;
        input.threshold = burn_in_.input.threshold;
        input.method = burn_in_.input.method;
        return hpl::make_plan(input, options, site.machine, job_);
    }

    /// Returns the exit status.
    int conclude() {
        constexpr int status_of_suspect = 3;
        const Assessment& verdict = directory_->verdict();
        metrics_->end(true);
        for (const SickHost& sick : verdict.drain)
            say(fmt::format("drain {}: {}", sick.host, sick.reasons.front()));
        for (const std::string& finding : verdict.findings) say("finding: " + finding);
        for (const std::string& gap : verdict.missing) say("missing: " + gap);
        say(fmt::format("acceptance: {}; see {}", verdict.headline(), directory_->page()));
        return verdict.result == "passed"    ? EXIT_SUCCESS
               : verdict.result == "suspect" ? status_of_suspect
                                             : EXIT_FAILURE;
    }

    hpl::Options options_;
    Paths paths_;
    const Communicator& job_;
    Topology topology_;
    CpuSet binding_ = topology_.thread_binding();
    std::optional<hpl::Metrics> metrics_;
    std::optional<Directory> directory_;  // on rank 0
    hpl::Plan burn_in_;
    std::optional<hpl::Each> each_;  // of the site
    std::optional<hpl::Site> site_;
};

}  // namespace

int accept_cluster(const driver::Arguments& arguments, const Communicator& job) {
    Paths paths;
    const auto options =
        hpl::parse_options(arguments, job, [&](CLI::App& app, hpl::Options& found) {
            add_accept_options(app, paths);
            found.engine.files = {};
        });
    return options ? Acceptance(*options, paths, job).run() : EXIT_SUCCESS;
}

}  // namespace inlay::acceptance
