#include "drivers/hpl/results.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "drivers/health/outliers.hpp"
#include "drivers/health/wording.hpp"
#include "drivers/hpl/report.hpp"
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
                 const health::JobRecord& header, const Followers& followers,
                 const std::function<void(const health::Run&)>& take_earlier)
    : options_(options),
      followers_(followers),
      output_name_(input.writes_file() ? input.output_file : "the output"),
      output_(input.device == Input::to_stderr ? stderr : stdout, std::fflush),
      checked_(input.checks()),
      file_(options.json_file, header) {
    if (input.writes_file()) output_ = {open_alone(output_name_), std::fclose};
    file_.header.min_gflops = options.least_gflops;
    std::optional<health::ResultReader> earlier;
    if (options.resumes && std::filesystem::exists(options.json_file))
        file_.header = earlier.emplace(options.json_file).header();
    judge_.emplace(file_.header.ranks);
    followers_.metrics.begin(options.step(), file_.header.ranks);
    if (options.resumes) {
        file_.open_journal([&] {
            if (!earlier) return;
            earlier->for_each_run([&](const health::Run& run) {
                count(run);
                file_.add_run(run);
                take_earlier(run);
            });
            file_.header.take_over(seconds_done());
        });
    }
    print(heading);
    if (options.asks_for_verdict() && !checked_)
        driver::say("warning: the threshold turns HPL's check off, so the machine cannot pass");
    // An earlier run's file must not pass for this one's, should it be killed.
    if (file_.save_is_due()) save();
}

void Results::print(const std::string& text) {
    if (!output_ || std::fputs(text.c_str(), output_.get()) < 0 ||
        std::fflush(output_.get()) != 0) {
        fail(Fault::io, "cannot write {}: {}", output_name_, std::strerror(errno));
    }
}

const health::Verdict& Results::save() {
    const health::Verdict& verdict = file_.header.verdict.emplace(judge_->verdict_on(file_.header));
    file_.save();
    followers_.metrics.set_verdict(options_.step(), verdict.result);
    if (followers_.saved)
        followers_.saved(
            {std::filesystem::path(options_.json_file).filename(), file_.header, course_});
    if (closed_) followers_.metrics.end(file_.header.status == "complete");
    return verdict;
}

std::optional<std::string> Results::count(const health::Run& run) {
    course_.add(run);
    followers_.metrics.add(run);
    return judge_->add(run);
}

void Results::add(const std::string& text, health::Run run) {
    const std::scoped_lock lock(mutex_);
    if (closed_) return;
    if (options_.least_gflops) run.too_slow = run.gflops < *options_.least_gflops;
    const std::optional<std::string> warning = count(run);
    file_.add_run(run);
    print(text);
    if (run.gflops_per_watt) {
        driver::say(
            fmt::format("{:.1f} Gflop/s for each watt that the GPUs drew", *run.gflops_per_watt));
    }
    if (warning) driver::say("warning: " + *warning);
    if (file_.save_is_due()) save();  // so that little is lost even to SIGKILL
}

void Results::add_check(const std::vector<health::RankRates>& rates) {
    const std::scoped_lock lock(mutex_);
    file_.header.check = rates;
}

void Results::skip(const driver::Problem& problem, Index runs, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    skipped_ += runs;
    file_.header.skipped.push_back({health::ProblemRecord::of(problem), runs, reason});
}

void Results::say_verdict(const health::Verdict& verdict) const {
    if (const auto& best = course_.best_run(); verdict.problems.size() > 1 && best) {
        driver::say(
            fmt::format("the best run was {}, at {:.6g} Gflop/s", best->name(), best->gflops));
    }
    if (options_.check) return;
    // HPL's own output shows a failed check, a skipped size and an early end, but not these.
    const bool has_news = verdict.uncorrected_errors() > 0 || verdict.gpu_problems > 0 ||
                          (verdict.runs > 0 && verdict.solved_runs == 0);
    if (!options_.asks_for_verdict() && !has_news) return;
    for (const std::string& line : health::rate_lines(verdict)) driver::say(line);
    for (const std::string& line : health::findings(verdict)) driver::say(line);
    driver::say("verdict: " + health::headline(verdict));
}

bool Results::close() {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(closed_, true)) return false;
    file_.header.status = "complete";
    const health::Verdict& verdict = save();
    if (options_.check) {
        print(health::format_check(file_.header));
        return verdict.suspects.empty();
    }
    print(format_summary(verdict, skipped_, checked_));
    say_verdict(verdict);
    const bool enough = options_.asks_for_verdict() ? verdict.missing.empty()
                                                    : skipped_ == 0 && verdict.solved_runs > 0;
    return enough && verdict.result != "failed";
}

void Results::close_early(const health::Interruption& interruption) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(closed_, true)) return;
    file_.header.end_early(interruption);
    const std::string& status = interruption.status;
    const char* const cause = status == "error"     ? "by an error"
                              : status == "stalled" ? "by a stall"
                                                    : "by a signal or a lost rank";
    // Either may be what failed, and the other must still say so.
    if (output_) std::fputs(format_cut_short(judge_->verdict(false), cause).c_str(), output_.get());
    std::fflush(output_.get());
    const health::Verdict& verdict = save();
    if (status != "error") say_verdict(verdict);
}

}  // namespace inlay::hpl
