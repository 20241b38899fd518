#include "drivers/hpl/campaign.hpp"

#include <fmt/format.h>

#include <set>

#include "drivers/hpl/monitor.hpp"
#include "drivers/hpl/results.hpp"
#include "runtime/base/clock.hpp"

namespace inlay::hpl {
namespace {

using driver::Machine;
using driver::Problem;
using driver::say;

class Campaign {
public:
    Campaign(Engine& engine, Machine machine, const Plan& plan, const Options& options)
        : engine_(engine), ranks_(engine.ranks()), machine_(std::move(machine)), plan_(plan) {
        on_first_rank([&] {
            const std::string hardware = driver::describe_hardware(engine, machine_);
            results_.emplace(plan.input,
                             format_banner(hardware, plan.input.mxp) +
                                 format_parameters(plan.input) + format_check_method(plan.input),
                             options.json_file, driver::describe(engine, machine_));
            if (plan.input.writes_file()) {
                say(fmt::format("writing to {}\n{}", plan.input.output_file,
                                hardware.substr(0, hardware.size() - 1)));
            }
            if (machine_.size() > 1) introduce_ranks();
        });
        monitor_.emplace([this] { keep_results(); });
    }

    bool run(double duration) {
        try {
            const double start = now();
            bool any_ran = false;
            for (const Plan::Case& next : plan_.cases()) any_ran |= run_case(next, true);
            deadline_ = start + duration;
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
        return all_good_;
    }

private:
    /// So that a full disk on rank 0 stops all ranks.
    void on_first_rank(const std::function<void()>& step) {
        ranks_.agree([&] {
            if (ranks_.rank() == 0) step();
        });
    }

    bool time_remains() { return !deadline_ || ranks_.max(now() - *deadline_) < 0; }

    void introduce_ranks() const {
        for (std::size_t rank = 0; rank < machine_.size(); ++rank) {
            const driver::RankInfo& info = machine_[rank];
            say(fmt::format(
                "rank {} on {}: {}; DGEMM at {:.0f} Gflop/s{}", rank, info.host, info.summary(),
                info.gflops,
                info.slow ? "; SLOW: 10% or more below ranks with the same hardware" : ""));
        }
    }

    void say_once(const std::string& text) {
        if (ranks_.rank() == 0 && said_.insert(text).second) say(text);
    }

    bool run_case(const Plan::Case& next, bool first_round) {
        engine_.trim_pools();
        driver::refresh_memory(machine_, ranks_);
        const Problem problem = driver::lay_out(next.order, next.setting, machine_);
        if (const auto shortage = problem.shortage(machine_)) {
            all_good_ = false;
            say_once(fmt::format("N = {} is skipped: {}", problem.order, *shortage));
            if (results_ && first_round) results_->skip(problem, plan_.runs_per_case(), *shortage);
            return false;
        }
        for (const std::string& advice : advice_on(problem, machine_)) say_once(advice);
        if (first_round) driver::warm_up(engine_, problem, machine_);

        driver::HplSystem system(engine_, problem);
        for (Index number = 0; number < plan_.runs_per_case() && time_remains(); ++number) {
            const Run run = solve(system, problem, plan_.input.variant(number / plan_.repeat));
            all_good_ = all_good_ && run.passed;
            on_first_rank([&] {
                results_->add(run);
                report_ranks(run, first_round && number == 0);
            });
        }
        return true;
    }

    Run solve(driver::HplSystem& system, const Problem& problem, const Variant& variant) {
        Run run;
        run.code = problem.mxp ? "HPL-MxP" : variant_code(plan_.input.mapping, variant);
        run.problem = problem;
        run.solve = system.solve([&](std::shared_ptr<const Sequence> sequence, double own_flops) {
            run.started = std::time(nullptr);
            if (ranks_.rank() != problem.arrangement.busiest_rank()) return;
            monitor_->follow(std::move(sequence), own_flops, driver::hpl_flops(problem.order));
        });
        run.ended = std::time(nullptr);
        monitor_->stop_following();
        if (plan_.input.checks()) {
            run.check = system.check();
            run.passed = run.check->passes(plan_.input.threshold);
        }
        if (run.solve.refinement && !run.solve.refinement->converged) run.passed = false;
        return run;
    }

    /// A sweep of tiny runs gets these lines once for each size, not for each run.
    void report_ranks(const Run& run, bool first_of_its_size) const {
        if (machine_.size() == 1 || (!first_of_its_size && run.solve.seconds < 1)) return;
        for (std::size_t rank = 0; rank < machine_.size(); ++rank) {
            const driver::RankWork& work = run.solve.ranks[rank];
            say(fmt::format(
                "rank {} on {}: share {:.1f}%, {:.1f} Gflop/s while busy, waited {:.2f} s", rank,
                machine_[rank].host, 100 * work.share, work.gflops_while_busy,
                work.waiting_seconds));
        }
    }

    void keep_results() {
        using namespace std::chrono_literals;
        // The launcher kills the rest when one rank ends, so rank 0 gets a head start.
        if (!results_) return std::this_thread::sleep_for(500ms);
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

    Engine& engine_;
    const Communicator& ranks_;
    Machine machine_;
    const Plan& plan_;
    std::optional<Results> results_;  // on rank 0
    std::optional<Monitor> monitor_;
    std::optional<double> deadline_;  // after the first round
    std::set<std::string> said_;
    bool all_good_ = true;
};

}  // namespace

bool run_campaign(Engine& engine, Machine machine, const Plan& plan, const Options& options) {
    return Campaign(engine, std::move(machine), plan, options).run(options.duration);
}

}  // namespace inlay::hpl
