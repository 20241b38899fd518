#pragma once

#include <cstdio>
#include <memory>
#include <mutex>
#include <string>

#include "drivers/health/judge.hpp"
#include "drivers/hpl/options.hpp"
#include "drivers/hpl/result_file.hpp"

namespace inlay::hpl {

/// Rank 0's record of the runs: HPL's text, flushed run by run, the JSON file and the verdict.
/// Another thread may end it early. A failed write throws an Error.
class Results {
public:
    /// Opens, and so empties, the output. `header` starts the JSON file.
    Results(const Input& input, const Options& options, const std::string& heading,
            const health::JobRecord& header);

    /// A run as HPL's text, and as an entry of the JSON file.
    void add(const std::string& text, health::Run run);
    void skip(const driver::Problem& problem, Index runs, const std::string& reason);

    enum class Ending { complete, interrupted, stalled, error };
    /// Only the first call has an effect. `stall` goes with that ending.
    void close(Ending ending, const std::optional<health::Stall>& stall = {});
    /// Once it is closed: whether the exit status is 0.
    [[nodiscard]] bool all_good() const { return all_good_; }

private:
    void print(const std::string& text);
    /// Returns the verdict that it has saved.
    const health::Verdict& save(bool whole);
    void say_verdict(const health::Verdict& verdict) const;

    std::mutex mutex_;
    const Options& options_;
    std::string output_name_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_;
    bool checked_;
    Index skipped_ = 0;
    ResultFile file_;
    health::Judge judge_;
    std::optional<health::Run> best_run_;
    bool closed_ = false;
    bool all_good_ = false;
};

}  // namespace inlay::hpl
