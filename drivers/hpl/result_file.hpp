#pragma once

#include <array>
#include <filesystem>
#include <fstream>

#include "drivers/health/records.hpp"
#include "drivers/hpl/input.hpp"

namespace inlay::hpl {

/// What a job's file starts with.
health::JobRecord header_for(const Input& input, const Engine& engine,
                             const driver::Machine& machine);

/// The JSON file. Its runs wait on disk, so that any number of them takes no memory. With an empty
/// path it writes nothing. A failed write throws an Error.
///
/// It never replaces another job's file, but gives that a number. A job that is still running
/// finds its file under that name, and goes on there.
class ResultFile {
public:
    ResultFile(std::string path, health::JobRecord job);

    /// For a caller that has the path to itself, and replaces what is there. The runs then wait in
    /// the file's journal, so that a kill loses none. An earlier journal stays until its runs are
    /// added.
    void open_journal(const std::function<void()>& add_earlier_runs);

    health::JobRecord header;  ///< All but the runs.
    void add_run(const health::Run& run);

    /// A save copies every run, so saves grow rarer as the runs grow many. A pipe is never due: it
    /// gets one document, at the end.
    [[nodiscard]] bool save_is_due() const;
    void save();

private:
    /// Returns its name.
    std::filesystem::path open_spool();
    /// Finds this job's file, or else makes room for it.
    void find_name();

    std::string path_;
    std::filesystem::path first_name_;  // the path, with a link followed
    std::filesystem::path name_;
    std::optional<std::array<Index, 4>> identity_;  // of the file as it was last saved
    std::fstream spool_;  // a line for each run, in the journal or in a file that has no name
    Index runs_ = 0;
    bool has_journal_ = false;
    double next_save_ = 0;
};

/// For a rank that speaks in place of rank 0. It changes only the file of the job that `started`
/// then, and only if that is still said to run.
void record_early_end(const std::string& path, const std::string& started,
                      const health::Interruption& interruption);

}  // namespace inlay::hpl
