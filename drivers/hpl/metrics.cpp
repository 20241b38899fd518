#include "drivers/hpl/metrics.hpp"

#include <fmt/ranges.h>

#include <fstream>

#include "drivers/common/process.hpp"
#include "runtime/base/clock.hpp"

namespace inlay::hpl {
namespace {

using Labels = std::map<std::string, std::string>;

/// A label's value must be UTF-8, and has three escapes.
std::string as_label_text(const std::string& words) {
    std::string text;
    for (const char c : nlohmann::json::parse(json_line(words)).get<std::string>()) {
        if (c == '\\' || c == '"' || c == '\n') text += '\\';
        text += c == '\n' ? 'n' : c;
    }
    return text;
}

/// Samples in any order. The format wants those of a metric together, and each only once.
class Exposition {
public:
    void add(const std::string& name, const char* help, const Labels& labels,
             std::optional<double> value) {
        if (!value) return;
        std::vector<std::string> pairs;
        for (const auto& [label, words] : labels)
            pairs.push_back(fmt::format(R"({}="{}")", label, as_label_text(words)));
        const std::string heading =
            fmt::format("# HELP inlay_{0} {1}\n# TYPE inlay_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
        const std::string series =
            pairs.empty() ? "" : fmt::format("{{{}}}", fmt::join(pairs, ","));
        samples_[heading].emplace("inlay_" + name + series, *value);
    }

    [[nodiscard]] std::string text() const {
        std::string all;
        for (const auto& [heading, samples] : samples_) {
            all += heading;
            for (const auto& [series, value] : samples)
                all += fmt::format("{} {}\n", series,
                                   std::isnan(value) ? "NaN" : fmt::to_string(value));
        }
        return all;
    }

private:
    std::map<std::string, std::map<std::string, double>> samples_;
};

void expose_gpu(Exposition& all, const std::string& host, const health::GpuReading& gpu) {
    const Labels labels{{"host", host}, {"gpu", gpu.uuid}};
    all.add("gpu_power_watts", "Its mean in the latest run.", labels, gpu.watts);
    all.add("gpu_temperature_celsius", "Its highest in the latest run.", labels,
            gpu.highest_celsius);
    if (gpu.mean_mhz)
        all.add("gpu_clock_hertz", "Its mean in the latest run.", labels, *gpu.mean_mhz * 1e6);
    for (const std::string& reason : gpu.throttled_by) {
        all.add("gpu_throttled", "1 for each reason in the latest run.",
                {{"host", host}, {"gpu", gpu.uuid}, {"reason", reason}}, 1);
    }
}

void expose_run(Exposition& all, const Labels& step, const std::vector<std::string>& hosts,
                const health::Run& run) {
    Labels site = step;
    if (run.host) site["host"] = *run.host;
    if (run.gpu) site["gpu"] = *run.gpu;
    all.add("run_flops_per_second", "The latest run's rate.", site, run.gflops * 1e9);
    all.add("run_residual", "The latest run's scaled residual.", site, run.residual);
    for (const health::RankInRun& work : run.ranks) {
        const std::string& host = hosts.at(work.rank);
        all.add("rank_flops_per_second", "Its rate while busy, in the latest run.",
                {{"host", host}, {"rank", std::to_string(work.rank)}},
                work.gflops_while_busy * 1e9);
        if (!work.gpus) continue;
        for (const health::GpuReading& gpu : *work.gpus) expose_gpu(all, host, gpu);
    }
}

}  // namespace

Metrics::Metrics(std::string path) : path_(std::move(path)) {
    std::string line;
    require(is_stream(path_) || !std::getline(std::ifstream(path_), line) ||
                line.starts_with("# HELP inlay_"),
            "--metrics would overwrite {}, which holds no metrics of Inlay's", path_);
}

void Metrics::begin(const std::string& step, const std::vector<health::RankRecord>& ranks) {
    const std::scoped_lock lock(mutex_);
    step_ = step;
    hosts_.resize(ranks.size());
    std::ranges::transform(ranks, hosts_.begin(), &health::RankRecord::host);
    running_ = true;
    progress_ = next_write_ = 0;
    runs_ = bad_runs_ = 0;
    latest_.clear();
}

void Metrics::add(const health::Run& run) {
    if (path_.empty()) return;
    const std::scoped_lock lock(mutex_);
    ++runs_;
    bad_runs_ += Index{run.is_bad()};
    latest_.insert_or_assign(run.host ? run.site() : "", run);
}

void Metrics::set_verdict(const std::string& step, const std::string& result) {
    const std::scoped_lock lock(mutex_);
    verdicts_[step] = result;
}

void Metrics::set_hosts_to_drain(std::vector<std::string> hosts) {
    const std::scoped_lock lock(mutex_);
    hosts_to_drain_ = std::move(hosts);
}

void Metrics::show_progress(double share) {
    const std::scoped_lock lock(mutex_);
    if (!running_) return;
    progress_ = std::clamp(share, progress_, 1.0);
    if (now() >= next_write_) write();
}

void Metrics::end(bool complete) {
    const std::scoped_lock lock(mutex_);
    running_ = false;
    if (complete) progress_ = 1;
    write();
}

void Metrics::write() {
    constexpr double seconds_between = 5;
    if (path_.empty()) return;
    next_write_ = now() + seconds_between;
    Exposition all;
    all.add("updated_timestamp_seconds", "When this was written.", {}, double(std::time(nullptr)));
    if (const Labels step{{"step", step_}}; !step_.empty()) {
        all.add("running", "1 while the step runs.", step, running_ ? 1 : 0);
        all.add("progress_ratio", "How much of the step is done.", step, progress_);
        all.add("runs_total", "The step's finished runs.", step, double(runs_));
        all.add("bad_runs_total", "Those that failed or were too slow.", step, double(bad_runs_));
        for (const auto& [site, run] : latest_) expose_run(all, step, hosts_, run);
    }
    for (const auto& [step, result] : verdicts_) {
        for (const char* each : {"passed", "suspect", "incomplete", "failed"}) {
            all.add("verdict", "1 for the verdict so far.", {{"step", step}, {"result", each}},
                    result == each ? 1 : 0);
        }
    }
    for (const std::string& host : hosts_to_drain_)
        all.add("host_to_drain", "1 for each node on the list.", {{"host", host}}, 1);
    try {
        replace_file(path_, all.text());
    } catch (const Error& error) {
        if (!std::exchange(warned_, true)) driver::say(fmt::format("warning: {}", error.what()));
    }
}

}  // namespace inlay::hpl
