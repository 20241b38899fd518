#pragma once

#include <functional>
#include <map>
#include <set>

#include "inlay/policy.hpp"

namespace inlay {

/// How to make a policy that is written against inlay/policy.hpp, and what it must be told.
struct PolicyMaker {
    std::function<std::unique_ptr<sched::Policy>(const sched::Machine&)> make;
    std::shared_ptr<void> library{};  ///< It must outlive the policy.
    bool needs_dependencies = true;
    /// Whether it has `submitted` and `victim`, which cost time for each task.
    bool has_optional_hooks = true;
    /// It keeps each task on its home GPU, as a graph that plans its evictions expects.
    bool follows_plan = false;

    static constexpr const char* default_name = "inlay";
    /// The default is the first.
    static std::vector<std::string> built_in_names();
    /// One of those, or a plug-in or a Python file by its path. Empty if there is no such name or
    /// file; throws for a file that is no plug-in.
    static std::optional<PolicyMaker> find(const std::string& name);
};

/// What --sched-opt gave a policy, and what the policy has asked for.
class PolicyOptions {
public:
    /// Each is "key=value".
    explicit PolicyOptions(const std::vector<std::string>& options);

    std::string get(const std::string& key, const std::string& fallback) const;
    [[nodiscard]] const std::set<std::string>& asked() const { return asked_; }
    /// Runs what makes the named policy. Throws if that fails, or leaves an option untaken.
    void start(const std::string& name, const std::function<void()>& make) const;

private:
    std::map<std::string, std::string> given_;
    mutable std::set<std::string> asked_;
    mutable std::string last_asked_;
};

/// One of a policy's options, which must be a finite number and not negative.
double weight_option(const sched::Machine& machine, const std::string& key, double fallback);

}  // namespace inlay
