#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "drivers/tool/bench/contest.hpp"

namespace inlay::bench {

/// What a row of the table measures.
struct Case {
    std::string routine;
    std::string type;
    std::string data;  ///< Where the operands are.
    Index order = 0;
    Index rhs = 0;
    Index block = 0;  ///< 0 where the routine chose.
    std::string grid;
    Index rows = 0;
    bool upper = false;
    std::string entries{};  ///< Unless they are random.
};

/// Of a median round.
struct Seconds {
    double own;
    double peer;
};
using Ratios = std::vector<std::pair<Case, Seconds>>;

/// A benchmark's results: printed as they come, and kept for the JSON file. On rank 0.
class Table {
public:
    static constexpr int json_format = 1;
    static constexpr double error_threshold = 16;

    Table(nlohmann::json machine, std::string json_file);

    /// One line for each peer.
    void add(const Case& measured, const Standing& own, const std::vector<Standing>& peers);
    /// Inlay's time and its first peer's, for each row that has one.
    [[nodiscard]] const Ratios& ratios() const { return ratios_; }
    [[nodiscard]] bool all_passed() const { return all_passed_; }

private:
    nlohmann::json json_;
    std::string json_file_;
    Ratios ratios_;
    bool all_passed_ = true;
};

}  // namespace inlay::bench
