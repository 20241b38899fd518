#include "runtime/policies/catalogue.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "runtime/base/error.hpp"
#include "runtime/policies/darts.hpp"
#include "runtime/policies/heft.hpp"
#include "runtime/policies/heteroprio.hpp"
#include "runtime/policies/own_policy.hpp"

namespace inlay {
namespace {

template <class Policy>
std::unique_ptr<sched::Policy> make_published(const sched::Machine& machine) {
    return std::make_unique<Policy>(machine);
}

std::vector<std::pair<std::string, PolicyMaker>> built_in_policies() {
    return {{PolicyMaker::default_name,
             {.make_built_in = make_own_policy,
              .needs_dependencies = false,
              .has_optional_hooks = false}},
            {"heft", {make_published<sched::Heft>}},
            {"heteroprio", {make_published<sched::HeteroPrio>}},
            {"darts", {make_published<sched::Darts>}}};
}

PolicyMaker load_plug_in(const std::string& path) {
    void* const library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr)
        fail(Fault::invalid_argument, "cannot load the scheduler: {}", dlerror());
    PolicyMaker maker{.library = {library, dlclose}};
    void* const entry = dlsym(library, "inlay_make_policy_2");
    require(entry != nullptr,
            "{} is no scheduler: it has no INLAY_POLICY, or must be built again with this "
            "release's headers",
            path);
    maker.make_plugged_in = reinterpret_cast<decltype(maker.make_plugged_in)>(entry);
    return maker;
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
    return load_plug_in(name);
}

std::unique_ptr<sched::Policy> PolicyMaker::make(const sched::Machine& machine) const {
    return library ? std::unique_ptr<sched::Policy>(make_plugged_in(machine))
                   : make_built_in(machine);
}

}  // namespace inlay
