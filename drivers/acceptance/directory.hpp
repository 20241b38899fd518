#pragma once

#include <filesystem>

#include "drivers/acceptance/assessment.hpp"

namespace inlay::acceptance {

/// What acceptance.json holds: what is being accepted, and the verdict so far.
struct AcceptanceRecord {
    // A later job must have the same two.
    std::map<std::string, std::string> problem;  ///< As it was asked for, by option.
    driver::MachineRecord machine;

    std::vector<Index> orders{}, blocks{};  ///< Of the burn-in, as the first job chose them.
    std::vector<std::string> steps{};
    std::vector<std::string> left_out{};  ///< Why some step cannot be done.
    double duration_seconds = 0;
    std::optional<Expectations> expected{};
    std::optional<Assessment> verdict{};
    int format = 1;
    INLAY_JSON_KEYS(AcceptanceRecord, problem, machine, orders, blocks, steps, left_out,
                    duration_seconds, expected, verdict, format)
};

/// An acceptance's files. Every Error names the one at fault.
class Directory {
public:
    /// Only to read it.
    explicit Directory(std::filesystem::path path);
    /// Starts an acceptance there, or goes on with the one that is there, and keeps other jobs out.
    /// It changes nothing if that is another problem's or another machine's, or if a file is in the
    /// way.
    Directory(std::filesystem::path path, const AcceptanceRecord& wanted);

    /// All that an acceptance may write there.
    static std::vector<std::string> files_in(const std::filesystem::path& path);
    static std::string file_in(const std::filesystem::path& path, const std::string& step) {
        return path / (step + ".json");
    }
    [[nodiscard]] std::string page() const;

    [[nodiscard]] const AcceptanceRecord& record() const { return record_; }
    /// Of the steps that have begun.
    [[nodiscard]] const std::vector<health::Summary>& steps() const { return steps_; }
    /// Null unless it has begun.
    [[nodiscard]] const health::Summary* find(const std::string& step) const;
    [[nodiscard]] bool has_finished(const std::string& step) const;
    [[nodiscard]] const Assessment& verdict() const { return record_.verdict.value(); }

    /// Takes a step's new state, and makes the verdict anew.
    void update(const health::Summary& step);
    /// Writes the record and the list of nodes to drain.
    void save() const;

private:
    void read();
    void assess();
    void remove_what_a_kill_left() const;

    std::filesystem::path path_;
    std::shared_ptr<void> lock_;
    AcceptanceRecord record_;
    std::vector<health::Summary> steps_;
};

}  // namespace inlay::acceptance
