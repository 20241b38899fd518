#pragma once

#include <mutex>

#include "drivers/health/records.hpp"

namespace inlay::hpl {

/// A file in Prometheus's text format, for node_exporter. It is replaced whole, so a scrape never
/// sees half of it. A write that fails gets one warning, and ends no job. Any thread may call it.
class Metrics {
public:
    /// With an empty path it does nothing. Throws an Error if a file of another kind is there.
    explicit Metrics(std::string path);

    /// The runs and the progress are from now on this step's.
    void begin(const std::string& step, const std::vector<health::RankRecord>& ranks);
    void add(const health::Run& run);
    /// Of any step, or of a whole acceptance.
    void set_verdict(const std::string& step, const std::string& result);
    void set_hosts_to_drain(std::vector<std::string> hosts);

    /// Writes the file, unless that was done in the last few seconds.
    void show_progress(double share);
    /// Writes it for a step that has ended.
    void end(bool complete);

private:
    void write();

    std::mutex mutex_;
    std::string path_;
    std::string step_;
    std::vector<std::string> hosts_;  // by rank
    bool running_ = false;
    double progress_ = 0;
    Index runs_ = 0;
    Index bad_runs_ = 0;
    std::map<std::string, health::Run> latest_;  // by site
    std::map<std::string, std::string> verdicts_;
    std::vector<std::string> hosts_to_drain_;
    double next_write_ = 0;
    bool warned_ = false;
};

}  // namespace inlay::hpl
