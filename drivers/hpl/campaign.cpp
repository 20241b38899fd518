#include "drivers/hpl/campaign.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <set>

#include "drivers/health/checkup.hpp"
#include "drivers/health/sensors.hpp"
#include "drivers/hpl/monitor.hpp"
#include "drivers/hpl/report.hpp"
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
    Campaign(const Site& site, const Plan& plan, const Options& options, const Followers& followers)
        : site_(site),
          job_(site.job),
          engine_(site.engine()),
          machine_(site.machine),
          plan_(plan),
          options_(options),
          followers_(followers),
          sensors_(devices_of(engine_)) {
        on_first_rank([&] { open_results(); });
        started_ = job_.broadcast(results_ ? results_->started() : "");
        start_ = now() - job_.max(results_ ? results_->seconds_done() : 0);
        monitor_.emplace(
            engine_, job_, site.jobs_machine, options.stall_timeout,
            [this](const auto& interruption) { keep_results(interruption); },
            [this](double solved) { show_progress(solved); });
    }

    bool run() {
        try {
            options_.check ? check() : go_round();
        } catch (...) {
            close_after(current_error());
            throw;
        }
        bool good = false;
        on_first_rank([&] { good = results_->close(); });
        return job_.max(good ? 1 : 0) > 0;
    }

private:
    /// So that a full disk on rank 0 stops all ranks.
    void on_first_rank(const std::function<void()>& step) {
        job_.agree([&] {
            if (job_.rank() == 0) step();
        });
    }

    void check() {
        const auto rates = health::check_up(engine_, machine_, options_.seconds_of_check,
                                            [this] { monitor_->note_move(); });
        if (results_) results_->add_check(rates);
    }

    void go_round() {
        bool any_ran = false;
        for (const Plan::Case& next : plan_.cases()) any_ran |= run_case(next, true);
        while (any_ran && time_remains()) {
            any_ran = false;
            for (const Plan::Case& next : plan_.cases()) {
                if (time_remains()) any_ran |= run_case(next, false);
            }
        }
    }

    bool time_remains() {
        return job_.max(results_ && results_->seconds_done() < options_.duration ? 1 : 0) > 0;
    }

    void open_results() {
        const Input& input = plan_.input;
        const Machine& all = site_.jobs_machine;
        const std::string hardware = driver::describe_hardware(engine_, all);
        health::JobRecord header = header_for(input, engine_, all);
        header.started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
        if (options_.each) header.network.reset();
        if (options_.check) header.check.emplace();
        const std::string heading = options_.check
                                        ? hardware
                                        : format_banner(hardware, input.method) +
                                              format_parameters(input) + format_check_method(input);
        results_.emplace(input, options_, heading, header, followers_,
                         [this](const health::Run& run) { count_earlier(run); });
        if (input.writes_file()) {
            say(fmt::format("writing to {}\n{}", input.output_file,
                            hardware.substr(0, hardware.size() - 1)));
        }
        if (all.size() == 1 || options_.check) return;
        for (std::size_t rank = 0; rank < all.size(); ++rank) {
            const driver::RankInfo& info = all[rank];
            say(fmt::format(
                "rank {} on {}: {}; DGEMM at {:.0f} Gflop/s{}", rank, info.host, info.summary(),
                info.gflops,
                info.slow ? "; SLOW: 10% or more below ranks with the same hardware" : ""));
        }
    }

    /// The sites' runs are recorded in order, so where the last site's was kept, all were.
    void count_earlier(const health::Run& run) {
        if (!run.ranks.empty() && run.ranks.front().rank == first_of_last_site_)
            ++earlier_runs_[{run.n, run.nb}];
    }

    /// How many of a case's runs the jobs before this one did.
    Index take_earlier_runs(const Problem& problem) {
        Index& left = earlier_runs_[{problem.order, problem.block}];
        const Index taken = std::min(left, plan_.runs_per_case());
        left -= taken;
        return Index(job_.max(double(taken)));
    }

    /// The job ends when both its first round and its time are over.
    void show_progress(double share_of_solve) {
        if (job_.rank() != 0) return;
        const double seconds = now() - start_;
        const double by_runs = (double(first_rounds_runs_) + share_of_solve) / runs_in_a_round_;
        const double by_time = options_.duration > 0 ? seconds / options_.duration : 1;
        followers_.metrics.show_progress(options_.check ? seconds / options_.seconds_of_check
                                                        : std::min(by_runs, by_time));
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
        Index number = first_round ? take_earlier_runs(problem) : 0;
        first_rounds_runs_ += number;
        for (; number < plan_.runs_per_case() && (first_round || time_remains()); ++number) {
            Finished finished;
            site_.agree([&] {
                finished = solve(*system, problem, plan_.input.variant(number / plan_.repeat));
            });
            record(finished);
            first_rounds_runs_ += Index{first_round};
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
            monitor_->follow(std::move(sequence), own_flops, reports ? flops : 0);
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

    void keep_results(const health::Interruption& interruption) {
        if (!results_) {
            record_early_end(options_.json_file, started_, interruption);
            if (followers_.marked) followers_.marked();
            return;
        }
        results_->close_early(interruption);
        if (interruption.status == "interrupted") say("interrupted; the finished runs are kept");
    }

    /// A device's error counts against its node, even if a later job gets through.
    [[nodiscard]] std::optional<health::Stall> fault_in(const Error& error) const {
        if (error.fault() != Fault::device && error.fault() != Fault::task) return {};
        health::Stall fault{
            fmt::format("an error ended the job: {}", error.what()), 0, 0, {}, {}, {}};
        const std::string_view words = error.what();
        for (int rank = 0; rank < job_.size(); ++rank) {
            if (job_.size() > 1 && !words.starts_with(fmt::format("rank {}: ", rank))) continue;
            fault.ranks = {rank};
            fault.hosts = {site_.jobs_machine[rank].host};
        }
        return fault;
    }

    void close_after(const Error& error) {
        try {
            if (results_) results_->close_early({"error", fault_in(error)});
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
    const Followers& followers_;
    health::Sensors sensors_;
    bool compares_bits_ = false;
    std::string started_;
    double start_ = 0;  // as if the runs of the jobs before had been this one's
    int first_of_last_site_ = int(job_.max(site_.members.front()));
    std::map<std::pair<Index, Index>, Index> earlier_runs_;  // by N and NB, on rank 0
    double runs_in_a_round_ = double(plan_.cases().size()) * double(plan_.runs_per_case());
    std::atomic<Index> first_rounds_runs_ = 0;
    std::optional<Results> results_;  // on rank 0
    std::optional<Monitor> monitor_;
    double longest_pause_ = 0;
    std::set<std::string> said_;
    std::set<Index> skipped_orders_;
};

}  // namespace

bool run_campaign(const Site& site, const Plan& plan, const Options& options,
                  const Followers& followers) {
    return Campaign(site, plan, options, followers).run();
}

}  // namespace inlay::hpl
