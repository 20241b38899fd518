#pragma once

#include <cstdio>
#include <memory>
#include <mutex>
#include <string>

#include "drivers/health/judge.hpp"
#include "drivers/health/result_reader.hpp"
#include "drivers/hpl/metrics.hpp"
#include "drivers/hpl/options.hpp"
#include "drivers/hpl/result_file.hpp"

namespace inlay::hpl {

/// Those who follow a job while it runs.
struct Followers {
    Metrics& metrics;
    /// On rank 0, each time that the JSON file is saved.
    std::function<void(const health::Summary&)> saved{};
    /// On a rank that has marked that file in rank 0's place.
    std::function<void()> marked{};
};

/// Rank 0's record of the runs or the check: the text, flushed run by run, the JSON file, the
/// verdict and the metrics. Another thread may end it early. A failed write throws an Error.
class Results {
public:
    /// Opens, and so empties, the output. `header` starts the JSON file. If the job resumes one,
    /// `take_earlier` gets its runs.
    Results(const Input& input, const Options& options, const std::string& heading,
            const health::JobRecord& header, const Followers& followers,
            const std::function<void(const health::Run&)>& take_earlier);

    /// A run as HPL's text, and as an entry of the JSON file.
    void add(const std::string& text, health::Run run);
    void add_check(const std::vector<health::RankRates>& rates);
    void skip(const driver::Problem& problem, Index runs, const std::string& reason);

    /// Of the first job, if this one resumes.
    [[nodiscard]] std::string started() const { return file_.header.started.value_or(""); }
    /// When the last run ended.
    [[nodiscard]] double seconds_done() const { return course_.seconds(); }

    /// Only the first call of either has an effect. This returns whether the exit status is 0.
    bool close();
    void close_early(const health::Interruption& interruption);

private:
    void print(const std::string& text);
    /// Returns a warning, if there is one.
    std::optional<std::string> count(const health::Run& run);
    /// Returns the verdict that it has saved.
    const health::Verdict& save();
    void say_verdict(const health::Verdict& verdict) const;

    std::mutex mutex_;
    const Options& options_;
    const Followers& followers_;
    std::string output_name_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_;
    bool checked_;
    Index skipped_ = 0;
    ResultFile file_;
    std::optional<health::Judge> judge_;  // of the ranks of the first job, if this one resumes
    health::Course course_;
    bool closed_ = false;
};

}  // namespace inlay::hpl
