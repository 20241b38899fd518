#pragma once

#include "inlay/policy.hpp"

namespace inlay {

/// How to make a policy that is written against inlay/policy.hpp, and what it must be told.
struct PolicyMaker {
    std::unique_ptr<sched::Policy> (*make_built_in)(const sched::Machine&) = nullptr;
    sched::Policy* (*make_plugged_in)(const sched::Machine&) = nullptr;
    std::shared_ptr<void> library{};  ///< It must outlive the policy.
    bool needs_dependencies = true;
    /// Whether it has `submitted` and `victim`, which cost time for each task.
    bool has_optional_hooks = true;

    static constexpr const char* default_name = "inlay";
    /// The default is the first.
    static std::vector<std::string> built_in_names();
    /// One of those, or a plug-in by its path. Empty if there is no such name or file; throws for a
    /// file that is no plug-in.
    static std::optional<PolicyMaker> find(const std::string& name);

    [[nodiscard]] std::unique_ptr<sched::Policy> make(const sched::Machine& machine) const;
};

}  // namespace inlay
