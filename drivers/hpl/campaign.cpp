#include "drivers/hpl/campaign.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <set>

#include "drivers/health/sensors.hpp"
#include "drivers/hpl/monitor.hpp"
#include "drivers/hpl/results.hpp"
#include "runtime/base/clock.hpp"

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

/// A run as HPL's text, and as an entry of the JSON file.
struct Finished {
    std::string text;
    health::Run run;
    INLAY_JSON_KEYS(Finished, text, run)
};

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
                         [this](const auto& stall) { keep_results(stall); });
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
        health::JobRecord header{driver::describe(engine_, all)};
        header.started = started_;
        if (options_.each) header.network.reset();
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
            Finished finished;
            site_.agree([&] {
                finished = solve(*system, problem, plan_.input.variant(number / plan_.repeat));
            });
            record(finished);
            if (job_.rank() == 0) report_ranks(finished.run, first_round && number == 0);
        }
        return true;
    }

    Finished solve(driver::HplSystem& system, const Problem& problem, const Variant& variant) {
        health::Run run{health::ProblemRecord::of(problem)};
        run.code = problem.method == driver::Method::hpl
                       ? variant_code(plan_.input.mapping, variant)
                       : benchmark_name(problem.method);
        run.started_after_seconds = now() - start_;
        std::time_t started = 0;
        const double flops = driver::hpl_flops(problem.order);
        const driver::Solve done = system.solve([&](auto sequence, double own_flops) {
            started = std::time(nullptr);
            const bool reports = site_.members.front() == 0 &&
                                 engine_.ranks().rank() == problem.arrangement.busiest_rank();
            monitor_->follow(std::move(sequence), reports ? own_flops : 0, flops);
            if (options_.sensors) sensors_.start();
        });
        const std::time_t ended = std::time(nullptr);
        monitor_->stop_following();
        run.seconds = done.seconds;
        run.gflops = done.seconds > 0 ? flops / done.seconds / 1e9 : 0;
        run.emulated_share = done.emulated_share;
        add_ranks(run, done, system);
        if (plan_.input.checks()) run.set_check(system.check(), plan_.input.threshold);
        const bool converged = !done.refinement || done.refinement->converged;
        if (!converged) run.result = "failed";
        if (done.refinement) {
            run.matrix = problem.method == driver::Method::mxp_scaled ? "scaled" : "dominant";
            run.iterations = done.refinement->iterations;
        }
        return {format_run(run, converged, started, ended), run};
    }

    void add_ranks(health::Run& run, const driver::Solve& done, const driver::HplSystem& system) {
        std::vector<std::vector<health::GpuReading>> readings(machine_.size());
        if (options_.sensors && driver::has_gpus(machine_))
            readings = all_gather_records(engine_.ranks(), sensors_.stop());
        const auto checksums = compares_bits_ ? system.checksums() : std::vector<std::uint64_t>();
        for (std::size_t rank = 0; rank < machine_.size(); ++rank) {
            run.ranks.push_back({done.ranks[rank], site_.members[rank]});
            if (compares_bits_) run.ranks.back().checksum = fmt::format("{:016x}", checksums[rank]);
            if (!readings[rank].empty()) run.ranks.back().gpus = readings[rank];
        }
        for (int& rank : run.grid_ranks) rank = site_.members[rank];
        run.gflops_per_watt = health::gflops_per_watt(run);
    }

    void record(const Finished& finished) {
        if (!options_.each)
            return on_first_rank([&] { results_->add(finished.text, finished.run); });
        std::vector<Finished> own;  // each site's first rank speaks for it
        if (engine_.ranks().rank() == 0) {
            auto& [text, run] = own.emplace_back(finished);
            run.host = machine_.front().host;
            if (options_.each == Each::gpu) run.gpu = machine_.front().gpu_uuids.front();
            text += fmt::format("That ran on {}.\n", run.site());
        }
        const auto all = all_gather_records(job_, own);
        on_first_rank([&] {
            for (const std::vector<Finished>& of_rank : all) {
                for (const auto& [text, run] : of_rank) results_->add(text, run);
            }
        });
    }

    /// A sweep of tiny runs gets these lines once for each size, not for each run.
    void report_ranks(const health::Run& run, bool first_of_its_size) const {
        if (machine_.size() == 1 || options_.each) return;
        if (!first_of_its_size && run.seconds < 1) return;
        for (const health::RankInRun& work : run.ranks) {
            say(fmt::format(
                "rank {} on {}: share {:.1f}%, {:.1f} Gflop/s while busy, waited {:.2f} s",
                work.rank, machine_[work.rank].host, 100 * work.share, work.gflops_while_busy,
                work.waiting_seconds));
        }
    }

    void keep_results(const std::optional<health::Stall>& stall) {
        if (!results_) return record_stall(options_.json_file, started_, stall.value());
        if (stall) return results_->close(Results::Ending::stalled, stall);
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
