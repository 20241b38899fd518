#pragma once

#include <nlohmann/json_fwd.hpp>

#include "runtime/trace/recorder.hpp"

namespace inlay {

/// Where a rank's time went. Times are seconds.
struct Diagnosis {
    explicit Diagnosis(const Timeline& timeline);

    /// What was being waited for.
    struct Waits {
        double tasks = 0;     ///< Other tasks to end, or to be submitted or handed out.
        double data = 0;      ///< Operands to reach a worker's memory.
        double messages = 0;  ///< Operands to come from another rank.

        [[nodiscard]] double total() const { return tasks + data + messages; }
    };

    double seconds = 0;  ///< Until the last task ended.
    /// The task that ended last, that of its predecessors which ended last, and so on; in order.
    std::vector<Index> critical_path;
    double critical_running = 0;  ///< How long those tasks ran.
    Waits critical_waits;         ///< And the time between them.
    /// For each core and GPU, in the workers' order.
    std::vector<std::pair<std::string, Waits>> idle;

    [[nodiscard]] bool is_critical(const Timeline::Run& run) const;
};

void to_json(nlohmann::json& json, const Diagnosis& diagnosis);

}  // namespace inlay
