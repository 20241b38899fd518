#pragma once

#include <fstream>

#include "drivers/health/course.hpp"

namespace inlay::health {

/// A job that can be resumed adds each run to this file at once, as a line.
inline std::string journal_of(const std::string& result_file) {
    return result_file + ".runs";
}

/// Reads a result file of any release, and the runs that only its journal has. Runs that stand on
/// a line each, as inlay-hpl writes them, are never all in memory. Every Error names the file and
/// the fault.
class ResultReader {
public:
    explicit ResultReader(std::string path);

    /// Without the runs and the verdict.
    [[nodiscard]] const JobRecord& header() const { return header_; }
    void for_each_run(const std::function<void(const Run&)>& take);

private:
    void read_header();
    /// `solved` is the time of the runs before it.
    [[nodiscard]] Run read_run(nlohmann::json entry, double solved) const;

    std::string path_;
    std::ifstream file_;  // it stays open, as a job that is running may replace the file
    JobRecord header_;
    std::streamoff first_line_ = 0;  // of the runs that have one each
    Index lines_ = 0;
    std::vector<nlohmann::json> other_runs_;
};

/// All that a report needs of a job.
struct Summary {
    /// The verdict is made anew from the runs, so that every release's are judged alike.
    static Summary read(const std::string& result_file);

    std::string name;  ///< The file's.
    JobRecord job;     ///< With its verdict, and without its runs.
    Course course;

    [[nodiscard]] const Verdict& verdict() const { return job.verdict.value(); }
};

}  // namespace inlay::health
