#include "drivers/hpl/result_file.hpp"

#include <cerrno>
#include <cstring>

#include "drivers/common/process.hpp"
#include "drivers/health/sensors.hpp"
#include "perfmodels/atomic_file.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/json_text.hpp"

namespace inlay::hpl {
namespace {

bool holds_a_plan(const std::filesystem::path& path) {
    using nlohmann::json;
    const auto only_the_status = [](int /*depth*/, json::parse_event_t event, const json& parsed) {
        return event != json::parse_event_t::key || parsed == "status";
    };
    return json::parse(std::ifstream(path), only_the_status, /*allow_exceptions=*/false) ==
           json{{"status", "planned"}};
}

}  // namespace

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
        entry["matrix"] = run.problem.method == driver::Method::mxp_scaled ? "scaled" : "dominant";
        entry["iterations"] = refinement->iterations;
        if (!refinement->converged) entry["result"] = "failed";
    }
    if (run.solve.emulated_share) entry["emulated_share"] = *run.solve.emulated_share;
    if (const auto& check = run.check) {
        entry["residual"] = check->scaled_residual;
        entry["norms"] = {{"residual_inf", check->residual_max},
                          {"a_inf", check->a_infinity},
                          {"a_1", check->a_one},
                          {"x_inf", check->x_max},
                          {"x_1", check->x_one},
                          {"b_inf", check->b_max}};
    }
    for (std::size_t rank = 0; rank < run.solve.ranks.size(); ++rank) {
        const driver::RankWork& work = run.solve.ranks[rank];
        entry["ranks"].push_back({{"rank", rank},
                                  {"share", work.share},
                                  {"gflops_while_busy", work.gflops_while_busy},
                                  {"waiting_seconds", work.waiting_seconds},
                                  {"cpu_tasks", Index(work.cpu_tasks)},
                                  {"gpu_tasks", Index(work.gpu_tasks)},
                                  {"peak_host_bytes", Index(work.peak_host_bytes)},
                                  {"peak_gpu_bytes", Index(work.peak_gpu_bytes)}});
        if (!run.checksums.empty())
            entry["ranks"].back()["checksum"] = fmt::format("{:016x}", run.checksums[rank]);
        if (run.sensors.empty()) continue;
        if (const auto gpus = nlohmann::json::parse(run.sensors[rank]); !gpus.empty())
            entry["ranks"].back()["gpus"] = gpus;
    }
    health::add_efficiency(entry);
    return entry;
}

ResultFile::ResultFile(std::string path, const Input& input, nlohmann::json machine)
    : path_(std::move(path)), header_(std::move(machine)) {
    header_.update({{"format", format},
                    {"benchmark", benchmark_name(input.method)},
                    {"status", "running"},
                    {"threshold", input.threshold},
                    {"runs", nlohmann::json::array()},
                    {"skipped", nlohmann::json::array()}});
}

// It lies beside the result where it can, as a node's /tmp is often its memory.
void ResultFile::open_spool() {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const fs::path beside = is_stream(path_) ? fs::temp_directory_path(ignored) / "inlay-hpl"
                                             : fs::weakly_canonical(path_, ignored);
    const fs::path name = draft_name(beside);
    spool_.open(name, std::ios::in | std::ios::out | std::ios::app);
    if (spool_) fs::remove(name, ignored);
}

// A job that is requeued must not erase the failure of its first attempt.
void ResultFile::keep_earlier_file() {
    namespace fs = std::filesystem;
    std::error_code error;
    if (is_stream(path_) || !fs::is_regular_file(path_, error) || fs::is_empty(path_, error) ||
        holds_a_plan(path_))
        return;
    const fs::path earlier =
        fs::is_symlink(path_, error) ? fs::canonical(path_, error) : fs::path(path_);
    fs::path kept = earlier;
    for (int number = 1; fs::exists(fs::symlink_status(kept, error)); ++number) {
        kept.replace_filename(
            fmt::format("{}.{}{}", earlier.stem().string(), number, earlier.extension().string()));
    }
    fs::rename(earlier, kept, error);
    if (error) fail(Fault::io, "cannot keep {} as {}: {}", path_, kept.string(), error.message());
    header_["earlier_result"] = kept.string();
    driver::say(fmt::format("the earlier {} is kept as {}", path_, kept.string()));
}

void ResultFile::add_run(const nlohmann::json& run) {
    if (path_.empty()) return;
    const bool first = !spool_.is_open();
    if (first) open_spool();
    spool_ << (first ? "\n    " : ",\n    ") << json_line(run) << std::flush;
    if (!spool_) fail(Fault::io, "cannot write {}: {}", path_, std::strerror(errno));
}

bool ResultFile::save_is_due() const {
    return !path_.empty() && now() > next_save_ && !is_stream(path_);
}

void ResultFile::save() {
    if (path_.empty()) return;
    if (!std::exchange(has_saved_, true)) keep_earlier_file();
    const double start = now();
    // No string holds a line break, so no text of a user's can be taken for this.
    constexpr std::string_view key = "\n  \"runs\": [";
    const std::string text = json_text(header_);
    const std::size_t runs_go_here = text.find(key) + key.size();
    replace_file(path_, [&](std::ostream& out) {
        out << text.substr(0, runs_go_here);
        if (spool_.is_open()) {
            out << spool_.seekg(0).rdbuf() << "\n  ";
            // A copy that stops halfway leaves no mark on `out`.
            if (!spool_ || spool_.rdbuf()->sgetc() != EOF) out.setstate(std::ios::badbit);
        }
        out << text.substr(runs_go_here) << "\n";
    });
    constexpr double least_seconds_between = 10;
    constexpr double most_of_the_time = 0.005;
    next_save_ = now() + std::max(least_seconds_between, (now() - start) / most_of_the_time);
}

void record_stall(const std::string& path, const std::string& started,
                  const nlohmann::json& stall) {
    if (is_stream(path)) return;
    auto file = nlohmann::json::parse(std::ifstream(path), nullptr, /*allow_exceptions=*/false);
    if (!file.is_object() || file["started"] != started || file["status"] != "running") return;
    file.update({{"status", "stalled"}, {"stall", stall}});
    driver::write_json(path, file);
}

}  // namespace inlay::hpl
