#include "drivers/hpl/results.hpp"

#include <cerrno>
#include <cstring>

#include "perfmodels/atomic_file.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/error.hpp"

namespace inlay::hpl {
namespace {

nlohmann::json describe(const driver::Problem& problem) {
    const auto& [grid, row_weights, col_weights] = problem.arrangement;
    return {{"n", problem.order},
            {"nb", problem.block},
            {"panel_width", problem.width},
            {"tallest_gathered_panel", problem.tallest_gathered()},
            {"p", grid.rows()},
            {"q", grid.cols()},
            {"grid_ranks", grid.ranks()},
            {"row_weights", row_weights},
            {"column_weights", col_weights}};
}

nlohmann::json describe(const Run& run) {
    nlohmann::json entry = describe(run.problem);
    entry.update({{"code", run.code},
                  {"seconds", run.solve.seconds},
                  {"gflops", run.gflops()},
                  {"result", !run.check   ? "unchecked"
                             : run.passed ? "passed"
                                          : "failed"}});
    if (const auto& refinement = run.solve.refinement) {
        entry["iterations"] = refinement->iterations;
        if (!refinement->converged) entry["result"] = "failed";
    }
    if (const auto& check = run.check) {
        entry["residual"] = check->scaled_residual;
        entry["norms"] = {{"residual_inf", check->residual_max},
                          {"a_inf", check->a_infinity},
                          {"a_1", check->a_one},
                          {"x_inf", check->x_max},
                          {"x_1", check->x_one},
                          {"b_inf", check->b_max}};
    }
    for (const driver::RankWork& work : run.solve.ranks) {
        entry["ranks"].push_back({{"share", work.share},
                                  {"gflops_while_busy", work.gflops_while_busy},
                                  {"waiting_seconds", work.waiting_seconds},
                                  {"cpu_tasks", Index(work.cpu_tasks)},
                                  {"gpu_tasks", Index(work.gpu_tasks)},
                                  {"peak_host_bytes", Index(work.peak_host_bytes)},
                                  {"peak_gpu_bytes", Index(work.peak_gpu_bytes)}});
    }
    return entry;
}

}  // namespace

Results::Results(const Input& input, const std::string& heading, std::string json_file,
                 nlohmann::json machine)
    : output_name_(input.writes_file() ? input.output_file : "the output"),
      output_(input.device == Input::to_stderr ? stderr : stdout, std::fflush),
      checked_(input.checks()),
      json_file_(std::move(json_file)),
      json_(std::move(machine)),
      last_saved_(now()) {
    if (input.writes_file()) output_ = {std::fopen(output_name_.c_str(), "w"), std::fclose};
    json_.update({{"format", json_format},
                  {"benchmark", input.mxp ? "HPL-MxP" : "HPL"},
                  {"status", "running"},
                  {"threshold", input.threshold},
                  {"runs", nlohmann::json::array()},
                  {"skipped", nlohmann::json::array()}});
    print(heading);
    // An earlier run's file must not pass for this one's, should it be killed.
    if (!is_stream(json_file_)) save_json();
}

void Results::print(const std::string& text) {
    if (!output_ || std::fputs(text.c_str(), output_.get()) < 0 ||
        std::fflush(output_.get()) != 0) {
        fail(Fault::io, "cannot write {}: {}", output_name_, std::strerror(errno));
    }
}

void Results::save_json() {
    if (!json_file_.empty()) driver::write_json(json_file_, json_);
    last_saved_ = now();
}

void Results::add(const Run& run) {
    const std::scoped_lock lock(mutex_);
    if (closed_) return;
    ++tally_.completed;
    if (!run.passed) ++tally_.failed;
    if (!json_file_.empty()) json_["runs"].push_back(describe(run));
    print(format_run(run));
    // Now and then, so that little is lost even to SIGKILL. A pipe gets one document, at the end.
    constexpr double seconds_between_saves = 10;
    if (now() - last_saved_ > seconds_between_saves && !is_stream(json_file_)) save_json();
}

void Results::skip(const driver::Problem& problem, Index runs, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    tally_.skipped += runs;
    nlohmann::json entry = describe(problem);
    entry.update({{"runs", runs}, {"reason", reason}});
    json_["skipped"].push_back(entry);
}

void Results::close(Ending ending) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(closed_, true)) return;
    const bool signalled = ending == Ending::interrupted;
    json_["status"] = ending == Ending::complete ? "complete" : signalled ? "interrupted" : "error";
    if (ending == Ending::complete) {
        save_json();
        return print(format_summary(tally_, checked_));
    }
    // Either may be what failed, and the other must still say so.
    const std::string last_words =
        format_cut_short(tally_, signalled ? "by a signal or a lost rank" : "by an error");
    if (output_) std::fputs(last_words.c_str(), output_.get());
    std::fflush(output_.get());
    save_json();
}

}  // namespace inlay::hpl
