#include "drivers/hpl/campaign.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <set>

#include "drivers/health/sensors.hpp"
#include "drivers/health/wording.hpp"
#include "drivers/hpl/monitor.hpp"
#include "drivers/hpl/results.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/json_text.hpp"

namespace inlay::hpl {
namespace {

using driver::Machine;
using driver::Problem;
using driver::say;

std::vector<gpu::Device> devices_of(const Engine& engine) {
    std::vector<gpu::Device> devices;
    for (const Resources::Gpu& used : engine.resources().gpus) devices.push_back(used.device);
    return devices;
}

class Campaign {
public:
    Campaign(const Site& site, const Plan& plan, const Options& options)
        : site_(site),
          job_(site.job),
          engine_(site.engine()),
          machine_(site.machine),
          plan_(plan),
          options_(options),
          sensors_(devices_of(engine_)),
          started_(job_.broadcast(fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))))) {
        on_first_rank([&] { open_results(); });
        monitor_.emplace(engine_, job_, site.jobs_machine, options.stall_timeout,
                         [this](const nlohmann::json& stall) { keep_results(stall); });
    }

    bool run() {
        try {
            bool any_ran = false;
            for (const Plan::Case& next : plan_.cases()) any_ran |= run_case(next, true);
            deadline_ = start_ + options_.duration;
            while (any_ran && time_remains()) {
                any_ran = false;
                for (const Plan::Case& next : plan_.cases()) {
                    if (time_remains()) any_ran |= run_case(next, false);
                }
            }
        } catch (...) {
            close_after_error();
            throw;
        }
        on_first_rank([&] { results_->close(Results::Ending::complete); });
        return job_.max(results_ && results_->all_good() ? 1 : 0) > 0;
    }

private:
    /// So that a full disk on rank 0 stops all ranks.
    void on_first_rank(const std::function<void()>& step) {
        job_.agree([&] {
            if (job_.rank() == 0) step();
        });
    }

    bool time_remains() { return !deadline_ || job_.max(now() - *deadline_) < 0; }

    void open_results() {
        const Input& input = plan_.input;
        const Machine& all = site_.jobs_machine;
        const std::string hardware = driver::describe_hardware(engine_, all);
        nlohmann::json header = driver::describe(engine_, all);
        header["started"] = started_;
        if (options_.each) header.erase("network");
        results_.emplace(input, options_,
                         format_banner(hardware, input.method) + format_parameters(input) +
                             format_check_method(input),
                         header);
        if (input.writes_file()) {
            say(fmt::format("writing to {}\n{}", input.output_file,
                            hardware.substr(0, hardware.size() - 1)));
        }
        if (all.size() == 1) return;
        for (std::size_t rank = 0; rank < all.size(); ++rank) {
            const driver::RankInfo& info = all[rank];
            say(fmt::format(
                "rank {} on {}: {}; DGEMM at {:.0f} Gflop/s{}", rank, info.host, info.summary(),
                info.gflops,
                info.slow ? "; SLOW: 10% or more below ranks with the same hardware" : ""));
        }
    }

    void say_once(const std::string& text) {
        if (job_.rank() == 0 && said_.insert(text).second) say(text);
    }

    /// Sites are ranked on the same problems, so what does not fit one is skipped by all.
    [[nodiscard]] std::optional<std::string> shortage_anywhere(const Problem& problem) const {
        std::optional<std::string> own = problem.shortage(machine_);
        if (!options_.each) return own;
        for (const std::string& shortage : job_.all_gather(own.value_or(""))) {
            if (!shortage.empty()) return shortage;
        }
        return {};
    }

    /// One step of the solve, and the time to touch or pin a rank's share.
    [[nodiscard]] double longest_pause(const Problem& problem) const {
        constexpr double bytes_a_second = 1e10;
        const double solve = engine_.ranks().rank() == 0 ? problem.predicted_seconds(machine_) : 0;
        const auto steps = double(std::max<Index>(1, problem.order / problem.width));
        return job_.max(solve / steps + problem.largest_need().matrix / bytes_a_second);
    }

    bool run_case(const Plan::Case& next, bool first_round) {
        engine_.trim_pools();
        driver::refresh_memory(machine_, engine_.ranks());
        const Problem problem = driver::lay_out(next.order, next.setting, machine_);
        if (const auto shortage = shortage_anywhere(problem)) {
            say_once(fmt::format("N = {} is skipped: {}", problem.order, *shortage));
            // One that is skipped in every round is listed once.
            const bool first_of_its_order = skipped_orders_.insert(problem.order).second;
            if (results_ && (first_round || first_of_its_order))
                results_->skip(problem, plan_.runs_per_case(), *shortage);
            return false;
        }
        for (const std::string& advice : advice_on(problem, machine_)) say_once(advice);
        if (first_round) {
            longest_pause_ = std::max(longest_pause_, longest_pause(problem));
            monitor_->expect_pauses_of(longest_pause_);
        }
        std::optional<driver::HplSystem> system;
        site_.agree([&] {
            if (first_round) driver::warm_up(engine_, problem, machine_);
            system.emplace(engine_, problem);
            compares_bits_ = options_.burns_in() && system->make_reproducible();
        });
        for (Index number = 0; number < plan_.runs_per_case() && time_remains(); ++number) {
            const double begun = now() - start_;
            Run run;
            site_.agree(
                [&] { run = solve(*system, problem, plan_.input.variant(number / plan_.repeat)); });
            options_.each ? record_each_sites(run, begun) : record(run, begun);
            if (job_.rank() == 0) report_ranks(run, first_round && number == 0);
        }
        return true;
    }

    Run solve(driver::HplSystem& system, const Problem& problem, const Variant& variant) {
        Run run;
        run.code = problem.method == driver::Method::hpl
                       ? variant_code(plan_.input.mapping, variant)
                       : benchmark_name(problem.method);
        run.problem = problem;
        run.solve = system.solve([&](std::shared_ptr<const Sequence> sequence, double own_flops) {
            run.started = std::time(nullptr);
            const bool reports = site_.members.front() == 0 &&
                                 engine_.ranks().rank() == problem.arrangement.busiest_rank();
            monitor_->follow(std::move(sequence), reports ? own_flops : 0,
                             driver::hpl_flops(problem.order));
            if (options_.sensors) sensors_.start();
        });
        run.ended = std::time(nullptr);
        monitor_->stop_following();
        if (options_.sensors && driver::has_gpus(machine_))
            run.sensors = engine_.ranks().all_gather(sensors_.stop().dump());
        if (compares_bits_) run.checksums = system.checksums();
        if (plan_.input.checks()) {
            run.check = system.check();
            run.passed = run.check->passes(plan_.input.threshold);
        }
        if (run.solve.refinement && !run.solve.refinement->converged) run.passed = false;
        return run;
    }

    static nlohmann::json entry_of(const Run& run, double begun) {
        nlohmann::json entry = describe(run);
        entry["started_after_seconds"] = begun;
        return entry;
    }

    void record(const Run& run, double begun) {
        on_first_rank([&] { results_->add(format_run(run), entry_of(run, begun)); });
    }

    void record_each_sites(const Run& run, double begun) {
        std::string own;
        if (engine_.ranks().rank() == 0) {
            nlohmann::json entry = entry_of(run, begun);
            entry["host"] = machine_.front().host;
            if (options_.each == Each::gpu) entry["gpu"] = machine_.front().gpu_uuids.front();
            for (auto& rank : entry["grid_ranks"]) rank = site_.members[rank.get<int>()];
            for (auto& work : entry["ranks"]) work["rank"] = site_.members[work["rank"].get<int>()];
            const std::string text =
                fmt::format("{}That ran on {}.\n", format_run(run), health::name_of_site(entry));
            own = json_line({{"text", text}, {"entry", entry}});
        }
        const std::vector<std::string> all = job_.all_gather(own);
        on_first_rank([&] {
            for (const std::string& message : all) {
                if (message.empty()) continue;
                const auto sites = nlohmann::json::parse(message);
                results_->add(sites["text"], sites["entry"]);
            }
        });
    }

    /// A sweep of tiny runs gets these lines once for each size, not for each run.
    void report_ranks(const Run& run, bool first_of_its_size) const {
        if (machine_.size() == 1 || options_.each) return;
        if (!first_of_its_size && run.solve.seconds < 1) return;
        for (std::size_t rank = 0; rank < machine_.size(); ++rank) {
            const driver::RankWork& work = run.solve.ranks[rank];
            say(fmt::format(
                "rank {} on {}: share {:.1f}%, {:.1f} Gflop/s while busy, waited {:.2f} s", rank,
                machine_[rank].host, 100 * work.share, work.gflops_while_busy,
                work.waiting_seconds));
        }
    }

    void keep_results(const nlohmann::json& stall) {
        if (!results_) return record_stall(options_.json_file, started_, stall);
        if (!stall.is_null()) return results_->close(Results::Ending::stalled, stall);
        results_->close(Results::Ending::interrupted);
        say("interrupted; the finished runs are kept");
    }

    void close_after_error() {
        try {
            if (results_) results_->close(Results::Ending::error);
        } catch (const Error&) {
            return;  // the first error is the one to report
        }
    }

    const Site& site_;
    const Communicator& job_;
    Engine& engine_;
    Machine machine_;
    const Plan& plan_;
    const Options& options_;
    health::Sensors sensors_;
    bool compares_bits_ = false;
    std::string started_;
    double start_ = now();
    std::optional<Results> results_;  // on rank 0
    std::optional<Monitor> monitor_;
    std::optional<double> deadline_;  // after the first round
    double longest_pause_ = 0;
    std::set<std::string> said_;
    std::set<Index> skipped_orders_;
};

}  // namespace

bool run_campaign(const Site& site, const Plan& plan, const Options& options) {
    return Campaign(site, plan, options).run();
}

}  // namespace inlay::hpl
