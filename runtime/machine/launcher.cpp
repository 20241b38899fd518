#include "runtime/machine/launcher.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

namespace inlay {
namespace {

bool is_set(const char* variable) {
    return std::getenv(variable) != nullptr;
}

/// A text about the whole job, from the PMIx that MPI has loaded. The structures are those of
/// PMIx's standard ABI: an MPI that carries its own PMIx installs no header for it.
std::string job_attribute(const char* key) {
    struct Process {
        std::array<char, 256> job{};
        std::uint32_t rank = UINT32_MAX - 1;  // any
    };
    struct Value {
        std::uint16_t type;
        char* text;
    };
    constexpr std::uint16_t string_type = 3;
    using Get = int(const Process*, const char*, const void*, std::size_t, Value**);
    auto* const get = reinterpret_cast<Get*>(dlsym(RTLD_DEFAULT, "PMIx_Get"));
    const char* const job = std::getenv("PMIX_NAMESPACE");
    if (get == nullptr || job == nullptr) return {};
    Process all;
    std::strncpy(all.job.data(), job, all.job.size() - 1);
    Value* value = nullptr;
    if (get(&all, key, nullptr, 0, &value) != 0 || value->type != string_type) return {};
    std::string text = value->text;
    std::free(value->text);
    std::free(value);
    return text;
}

bool by_default_of_version_4() {
    const auto choices = {
        "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_list",
        "OMPI_MCA_hwloc_base_cpu_set",        "OMPI_MCA_rmaps_base_mapping_policy",
        "OMPI_MCA_rmaps_base_cpus_per_rank",  "OMPI_MCA_orte_rankfile"};
    return is_set("OMPI_MCA_orte_bound_at_launch") &&
           std::none_of(choices.begin(), choices.end(), is_set);
}

/// It leaves no trace of its options in the environment. By default it binds to what it maps by,
/// and only "if supported".
bool by_default_of_version_5(int cores) {
    if (!is_set("PRTE_LAUNCHED")) return false;
    const std::string binding = job_attribute("pmix.bindto");  // such as "CORE:IF-SUPPORTED"
    const std::string unit = binding.substr(0, binding.find(':'));
    return binding == unit + ":IF-SUPPORTED" &&
           job_attribute("pmix.mapby").starts_with("BY" + unit + ":") &&
           (unit == "CORE" ? cores == 1 : unit == "NUMA" || unit == "PACKAGE");
}

}  // namespace

bool bound_by_launcher_default(int cores) {
    return by_default_of_version_4() || by_default_of_version_5(cores);
}

}  // namespace inlay
