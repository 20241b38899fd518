#include "drivers/tool/bench/table.hpp"

#include <fmt/format.h>

#include "drivers/common/machine.hpp"
#include "drivers/common/timed_work.hpp"

namespace inlay::bench {
namespace {

constexpr const char* own_columns = "{:<7} {:<5}{:<7}{:>7} {:>5}{:>6}{:>7}{:>10} {:<7}{:>6}{:>10}";
constexpr const char* peer_columns = "  {:<34}{:>10}{:>7}\n";

nlohmann::json describe(const Standing& standing) {
    return {{"name", standing.name}, {"gflops", standing.median_rate()}, {"runs", standing.rates}};
}

}  // namespace

Table::Table(nlohmann::json machine, std::string json_file)
    : json_(std::move(machine)), json_file_(std::move(json_file)) {
    json_.update({{"format", json_format}, {"rows", nlohmann::json::array()}});
}

void Table::add(const Case& measured, const Standing& own, const std::vector<Standing>& peers) {
    if (json_["rows"].empty()) {
        fmt::print(own_columns, "routine", "type", "data", "N", "RHS", "NB", "grid", "error",
                   "check", "work", "Gflop/s");
        fmt::print(peer_columns, "peer", "Gflop/s", "ratio");
    }
    const bool passed = own.error < error_threshold;
    all_passed_ = all_passed_ && passed;
    const auto rate = [](const Standing& of) { return fmt::format("{:.1f}", of.median_rate()); };
    const std::string start =
        fmt::format(own_columns, measured.routine, measured.type, measured.data, measured.order,
                    measured.rhs, measured.block == 0 ? "auto" : std::to_string(measured.block),
                    measured.grid, fmt::format("{:.2e}", own.error), passed ? "passed" : "FAILED",
                    fmt::format("{:.3f}", own.workspace), rate(own));
    nlohmann::json row = describe(own);
    row.update(driver::describe_timed_work(measured.routine));
    row.update({{"type", measured.type},
                {"n", measured.order},
                {"m", measured.rows},
                {"upper", measured.upper},
                {"nb", measured.block},
                {"grid", measured.grid},
                {"error", own.error},
                {"passed", passed},
                {"workspace", own.workspace},
                {"data", measured.data},
                {"rhs", measured.rhs},
                {"peers", nlohmann::json::array()}});
    row["seconds"] = own.median_seconds();
    if (!measured.entries.empty()) row["entries"] = measured.entries;
    if (own.emulated > 0) row["emulated_share"] = own.emulated;
    for (const auto& [name, seconds] : own.stages)
        row["stages"].push_back({{"name", name}, {"seconds", seconds}});
    if (peers.empty()) fmt::print("{}\n", start);
    for (const Standing& peer : peers) {
        const double ratio = own.median_rate() / peer.median_rate();
        fmt::print("{}{}", start,
                   fmt::format(peer_columns, peer.name, rate(peer), fmt::format("{:.3f}", ratio)));
        if (&peer == &peers.front())
            ratios_.push_back({measured, {own.median_seconds(), own.median_seconds() * ratio}});
        row["peers"].push_back(describe(peer));
        row["peers"].back()["ratio"] = ratio;
    }
    if (measured.rows > 0 && measured.rows != measured.order)
        fmt::print("  A has {} rows\n", measured.rows);
    if (!measured.entries.empty()) fmt::print("  A's entries: {}\n", measured.entries);
    if (own.emulated > 0)
        fmt::print("  {:.1f}% of its operations were EMULATED\n", 100 * own.emulated);
    for (const auto& [name, seconds] : own.stages) fmt::print("  {:8.3f} s  {}\n", seconds, name);
    std::fflush(stdout);
    json_["rows"].push_back(row);
    if (!json_file_.empty()) driver::write_json(json_file_, json_);
}

}  // namespace inlay::bench
