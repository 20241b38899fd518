#pragma once

#include <array>
#include <filesystem>
#include <fstream>

#include "drivers/hpl/report.hpp"

namespace inlay::hpl {

/// The JSON file. Its runs wait on disk, so that any number of them takes no memory. With an empty
/// path it writes nothing. A failed write throws an Error.
///
/// It never replaces another job's file, but gives that a number. A job that is still running
/// finds its file under that name, and goes on there.
class ResultFile {
public:
    ResultFile(std::string path, const Input& input, health::JobRecord job);

    health::JobRecord header;  ///< All but the runs.
    void add_run(const health::Run& run);

    /// A save copies every run, so saves grow rarer as the runs grow many. A pipe is never due: it
    /// gets one document, at the end.
    [[nodiscard]] bool save_is_due() const;
    void save();

private:
    void open_spool();
    /// Finds this job's file, or else makes room for it.
    void find_name();

    std::string path_;
    std::filesystem::path first_name_;  // the path, with a link followed
    std::filesystem::path name_;
    std::optional<std::array<Index, 4>> identity_;  // of the file as it was last saved
    std::fstream spool_;  // the text of the runs, in a file that has no name
    double next_save_ = 0;
};

/// For a rank that speaks in place of rank 0. It changes only the file of the job that `started`
/// then, and only if that is still said to run.
void record_stall(const std::string& path, const std::string& started, const health::Stall& stall);

}  // namespace inlay::hpl
