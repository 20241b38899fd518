#pragma once

#include "drivers/acceptance/expectations.hpp"

namespace inlay::acceptance {

struct SickHost {
    std::string host;
    bool fails = false;  ///< Otherwise it is only a suspect.
    std::vector<std::string> reasons;
    INLAY_JSON_KEYS(SickHost, host, fails, reasons)
};

/// One verdict on several jobs, which is no better than the worst of theirs.
struct Assessment {
    /// `missing` says what should have been done, and was not.
    static Assessment of(const std::vector<health::Summary>& steps, const Expectations& expected,
                         const std::vector<std::string>& missing = {});

    std::string result;
    std::vector<SickHost> drain;        ///< From the worst.
    std::vector<std::string> findings;  ///< That cannot be laid on one node.
    std::vector<std::string> missing;
    INLAY_JSON_KEYS(Assessment, result, drain, findings, missing)

    /// Such as "failed: 2 nodes to drain".
    [[nodiscard]] std::string headline() const;
    /// A line for each node, with its name, a tab and its reasons.
    [[nodiscard]] std::string drain_list() const;
};

}  // namespace inlay::acceptance
