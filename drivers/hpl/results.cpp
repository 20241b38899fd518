#include "drivers/hpl/results.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "drivers/health/wording.hpp"
#include "runtime/base/error.hpp"

namespace inlay::hpl {
namespace {

/// Two jobs would write over each other's lines. A file system with no locks cannot tell.
std::FILE* open_alone(const std::string& name) {
    std::FILE* const file = std::fopen(name.c_str(), "ae");
    if (file == nullptr || is_stream(name)) return file;
    const bool taken = flock(fileno(file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!taken && ftruncate(fileno(file), 0) == 0) return file;
    const std::string cause = taken ? "another job is writing it" : std::strerror(errno);
    std::fclose(file);
    fail(Fault::io, "cannot write {}: {}", name, cause);
}

}  // namespace

Results::Results(const Input& input, const Options& options, const std::string& heading,
                 const health::JobRecord& header)
    : options_(options),
      output_name_(input.writes_file() ? input.output_file : "the output"),
      output_(input.device == Input::to_stderr ? stderr : stdout, std::fflush),
      checked_(input.checks()),
      file_(options.json_file, input, header),
      judge_(header.ranks) {
    if (input.writes_file()) output_ = {open_alone(output_name_), std::fclose};
    file_.header.min_gflops = options.least_gflops;
    print(heading);
    if (options.asks_for_verdict() && !checked_)
        driver::say("warning: the threshold turns HPL's check off, so the machine cannot pass");
    // An earlier run's file must not pass for this one's, should it be killed.
    if (file_.save_is_due()) save(false);
}

void Results::print(const std::string& text) {
    if (!output_ || std::fputs(text.c_str(), output_.get()) < 0 ||
        std::fflush(output_.get()) != 0) {
        fail(Fault::io, "cannot write {}: {}", output_name_, std::strerror(errno));
    }
}

const health::Verdict& Results::save(bool whole) {
    const health::Verdict& verdict = file_.header.verdict.emplace(judge_.verdict(whole));
    file_.save();
    return verdict;
}

void Results::add(const std::string& text, health::Run run) {
    const std::scoped_lock lock(mutex_);
    if (closed_) return;
    if (!run.failed() && (!best_run_ || run.gflops > best_run_->gflops)) best_run_ = run;
    if (options_.least_gflops) run.too_slow = run.gflops < *options_.least_gflops;
    const std::optional<std::string> warning = judge_.add(run);
    file_.add_run(run);
    print(text);
    if (run.gflops_per_watt) {
        driver::say(
            fmt::format("{:.1f} Gflop/s for each watt that the GPUs drew", *run.gflops_per_watt));
    }
    if (warning) driver::say("warning: " + *warning);
    if (file_.save_is_due()) save(false);  // so that little is lost even to SIGKILL
}

void Results::skip(const driver::Problem& problem, Index runs, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    skipped_ += runs;
    file_.header.skipped.push_back({health::ProblemRecord::of(problem), runs, reason});
}

void Results::say_verdict(const health::Verdict& verdict) const {
    if (verdict.problems.size() > 1 && best_run_) {
        driver::say(fmt::format("the best run was {}, at {:.6g} Gflop/s", best_run_->name(),
                                best_run_->gflops));
    }
    // HPL's own output shows a failed check, a skipped size and an early end, but not these.
    const bool has_news = verdict.uncorrected_errors() > 0 || verdict.gpu_problems > 0 ||
                          (verdict.runs > 0 && verdict.solved_runs == 0);
    if (!options_.asks_for_verdict() && !has_news) return;
    for (const std::string& line : health::rate_lines(verdict)) driver::say(line);
    for (const std::string& line : health::findings(verdict)) driver::say(line);
    driver::say("verdict: " + health::headline(verdict));
}

void Results::close(Ending ending, const std::optional<health::Stall>& stall) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(closed_, true)) return;
    if (ending == Ending::complete) {
        const bool whole = skipped_ == 0;
        file_.header.status = "complete";
        const health::Verdict& verdict = save(whole);
        print(format_summary(verdict, skipped_, checked_));
        say_verdict(verdict);
        const bool enough = options_.asks_for_verdict() ? verdict.missing.empty()
                                                        : whole && verdict.solved_runs > 0;
        all_good_ = enough && verdict.result != "failed";
        return;
    }
    const auto [status, cause] = ending == Ending::interrupted
                                     ? std::pair{"interrupted", "by a signal or a lost rank"}
                                 : ending == Ending::stalled ? std::pair{"stalled", "by a stall"}
                                                             : std::pair{"error", "by an error"};
    file_.header.status = status;
    file_.header.stall = stall;
    // Either may be what failed, and the other must still say so.
    if (output_) std::fputs(format_cut_short(judge_.verdict(false), cause).c_str(), output_.get());
    std::fflush(output_.get());
    const health::Verdict& verdict = save(false);
    if (ending != Ending::error) say_verdict(verdict);
}

}  // namespace inlay::hpl
