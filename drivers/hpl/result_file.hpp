#pragma once

#include <fstream>
#include <nlohmann/json.hpp>
#include <string>

#include "drivers/hpl/report.hpp"

namespace inlay::hpl {

/// The keys that a run, a skipped problem and a planned one share.
nlohmann::json describe(const driver::Problem& problem);
/// An entry of `runs`.
nlohmann::json describe(const Run& run);

/// The JSON file. Its runs wait on disk, so that any number of them takes no memory. With an empty
/// path it writes nothing. An earlier job's file there gets another name. A failed write throws an
/// Error.
class ResultFile {
public:
    static constexpr int format = 1;

    ResultFile(std::string path, const Input& input, nlohmann::json machine);

    /// All but the runs.
    [[nodiscard]] nlohmann::json& header() { return header_; }
    void add_run(const nlohmann::json& run);

    /// A save copies every run, so saves grow rarer as the runs grow many. A pipe is never due: it
    /// gets one document, at the end.
    [[nodiscard]] bool save_is_due() const;
    void save();

private:
    void open_spool();
    void keep_earlier_file();

    std::string path_;
    nlohmann::json header_;
    std::fstream spool_;  // the text of the runs, in a file that has no name
    double next_save_ = 0;
    bool has_saved_ = false;
};

/// For a rank that speaks in place of rank 0. It changes only the file of the job that `started`
/// then, and only if that is still said to run.
void record_stall(const std::string& path, const std::string& started, const nlohmann::json& stall);

}  // namespace inlay::hpl
