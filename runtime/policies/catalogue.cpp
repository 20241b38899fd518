#include "runtime/policies/catalogue.hpp"

#include <dlfcn.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <filesystem>

#include "runtime/base/error.hpp"
#include "runtime/policies/darts.hpp"
#include "runtime/policies/heft.hpp"
#include "runtime/policies/heteroprio.hpp"
#include "runtime/policies/own_policy.hpp"
#include "runtime/policies/owner.hpp"

namespace inlay {
namespace {

template <class Policy>
std::unique_ptr<sched::Policy> make_published(const sched::Machine& machine) {
    return std::make_unique<Policy>(machine);
}

std::vector<std::pair<std::string, PolicyMaker>> built_in_policies() {
    return {{PolicyMaker::default_name,
             {.make = make_own_policy,
              .needs_dependencies = false,
              .has_optional_hooks = false,
              .follows_plan = true}},
            {"owner",
             {.make = make_published<sched::Owner>,
              .needs_dependencies = false,
              .has_optional_hooks = false,
              .follows_plan = true}},
            {"heft", {make_published<sched::Heft>}},
            {"heteroprio", {make_published<sched::HeteroPrio>}},
            {"darts", {make_published<sched::Darts>}}};
}

PolicyMaker load_plug_in(const std::string& path) {
    void* const library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr)
        fail(Fault::invalid_argument, "cannot load the scheduler: {}", dlerror());
    const std::shared_ptr<void> loaded(library, dlclose);
    void* const entry = dlsym(library, "inlay_make_policy_2");
    require(entry != nullptr,
            "{} is no scheduler: it has no INLAY_POLICY, or must be built again with this "
            "release's headers",
            path);
    const auto make = reinterpret_cast<sched::Policy* (*)(const sched::Machine&)>(entry);
    return {[make](const sched::Machine& machine) {
                return std::unique_ptr<sched::Policy>(make(machine));
            },
            loaded};
}

/// The interpreter is in a module beside this library. It stays loaded, and global, for the sake
/// of Python's own extensions.
PolicyMaker load_python_class(const std::string& path) {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(&load_python_class), &own);
    const auto module =
        std::filesystem::path(own.dli_fname).replace_filename("inlay/python-policy.so");
    void* const library = dlopen(module.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (library == nullptr)
        fail(Fault::invalid_argument,
             "the scheduler {} needs an Inlay that was built with Python, as by `./run simulator`: "
             "{}",
             path, dlerror());
    const auto make = reinterpret_cast<sched::Policy* (*)(const sched::Machine&, const char*)>(
        dlsym(library, "inlay_make_python_policy"));
    return {[make, path](const sched::Machine& machine) {
        return std::unique_ptr<sched::Policy>(make(machine, path.c_str()));
    }};
}

}  // namespace

std::vector<std::string> PolicyMaker::built_in_names() {
    std::vector<std::string> names;
    for (const auto& [name, maker] : built_in_policies()) names.push_back(name);
    return names;
}

std::optional<PolicyMaker> PolicyMaker::find(const std::string& name) {
    for (const auto& [known, maker] : built_in_policies()) {
        if (known == name) return maker;
    }
    std::error_code ignored;
    if (!std::filesystem::exists(name, ignored)) return {};
    return name.ends_with(".py") ? load_python_class(name) : load_plug_in(name);
}

PolicyOptions::PolicyOptions(const std::vector<std::string>& options) {
    for (const std::string& option : options) {
        const auto equals = option.find('=');
        require(equals != std::string::npos, "the scheduler's option '{}' is not key=value",
                option);
        given_[option.substr(0, equals)] = option.substr(equals + 1);
    }
}

std::string PolicyOptions::get(const std::string& key, const std::string& fallback) const {
    asked_.insert(last_asked_ = key);
    return given_.contains(key) ? given_.at(key) : fallback;
}

void PolicyOptions::start(const std::string& name, const std::function<void()>& make) const {
    try {
        make();
    } catch (...) {
        const bool after_option = given_.contains(last_asked_);
        fail(Fault::invalid_argument, "the scheduler {} could not start{}: {}", name,
             after_option
                 ? fmt::format(" with the option {}={}", last_asked_, given_.at(last_asked_))
                 : "",
             current_error().what());
    }
    for (const auto& [key, value] : given_) {
        require(asked_.contains(key), "the scheduler {} has no option '{}'; it has {}", name, key,
                asked_.empty() ? "none" : fmt::format("{}", fmt::join(asked_, ", ")));
    }
}

double weight_option(const sched::Machine& machine, const std::string& key, double fallback) {
    const std::string given = machine.option(key, fmt::to_string(fallback));
    const std::string_view text = given;
    double weight = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), weight);
    require(error == std::errc{} && end == text.end() && weight >= 0 && std::isfinite(weight),
            "it must be a number, at least 0");
    return weight;
}

}  // namespace inlay
