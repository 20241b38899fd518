#pragma once

#include <cstdio>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>

#include "drivers/hpl/report.hpp"

namespace inlay::hpl {

/// Rank 0's record of the runs: HPL's text, flushed run by run, and the JSON file. Another thread
/// may end it early. A failed write throws an Error.
class Results {
public:
    static constexpr int json_format = 1;

    /// Opens, and so empties, the output. `machine` goes into the JSON file.
    Results(const Input& input, const std::string& heading, std::string json_file,
            nlohmann::json machine);

    void add(const Run& run);
    void skip(const driver::Problem& problem, Index runs, const std::string& reason);
    enum class Ending { complete, interrupted, error };
    /// Only the first call has an effect.
    void close(Ending ending);

private:
    void print(const std::string& text);
    void save_json();

    std::mutex mutex_;
    std::string output_name_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_;
    bool checked_;
    Tally tally_;
    std::string json_file_;
    nlohmann::json json_;
    double last_saved_ = 0;
    bool closed_ = false;
};

}  // namespace inlay::hpl
