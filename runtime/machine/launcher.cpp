#include "runtime/machine/launcher.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

#include "runtime/base/loaded_libraries.hpp"
#include "runtime/base/settings.hpp"
#include "runtime/machine/cgroup.hpp"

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

/// Slurm lists them by node: "4(x2),3" is four on each of the first two, and three on the next.
std::optional<int> tasks_on_slurms_node() {
    const char* const list = std::getenv("SLURM_STEP_TASKS_PER_NODE");
    std::istringstream runs(list != nullptr ? list : "");
    long node = number_from("SLURM_NODEID", 0).value_or(0);
    for (std::string run; std::getline(runs, run, ',');) {
        const std::size_t times = run.find('x');
        node -= times == run.npos ? 1 : std::strtol(&run[times + 1], nullptr, 10);
        if (node < 0) return int(std::strtol(run.c_str(), nullptr, 10));
    }
    return {};
}

/// The launcher is the nearest ancestor that has no place itself, as a wrapper script has.
bool sees_launchers_gpus(const std::string& place_variable, const std::filesystem::path& root) {
    const std::string mask = "CUDA_VISIBLE_DEVICES";
    const char* const mine = std::getenv(mask.c_str());
    for (std::string process = "self";;) {
        const auto parent = number_in(root / "proc" / process / "status", "PPid:");
        process = std::to_string(parent.value_or(0));
        std::ifstream variables(root / "proc" / process / "environ");
        if (!variables) return false;
        bool has_place = false;
        std::optional<std::string> its;
        for (std::string entry; std::getline(variables, entry, '\0');) {
            has_place = has_place || entry.starts_with(place_variable + '=');
            if (entry.starts_with(mask + '=')) its = entry.substr(mask.size() + 1);
        }
        if (!has_place) return mine != nullptr ? its == mine : !its;
    }
}

}  // namespace

bool bound_by_launcher_default(int cores) {
    return by_default_of_version_4() || by_default_of_version_5(cores);
}

std::vector<std::vector<std::vector<int>>> open_mp_places() {
    std::map<int (*)(), std::vector<std::vector<int>>> runtimes;
    for (const std::string& path : loaded_libraries()) {
        void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        if (library == nullptr) continue;
        auto* const count = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
        auto* const size =
            reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
        auto* const list =
            reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
        if (count != nullptr && size != nullptr && list != nullptr && !runtimes.contains(count)) {
            auto& places = runtimes[count];
            for (int place = 0; place < count(); ++place)
                list(place, places.emplace_back(size(place)).data());
        }
        dlclose(library);
    }
    std::vector<std::vector<std::vector<int>>> all;
    all.reserve(runtimes.size());
    for (auto& [count, places] : runtimes) all.push_back(std::move(places));
    return all;
}

Siblings launched_siblings(const std::filesystem::path& root) {
    // One launcher may run inside a later one's job.
    const std::array<std::pair<const char*, std::optional<int>>, 6> launchers{{
        {"LOCAL_RANK", number_from("LOCAL_WORLD_SIZE", 0)},  // torchrun
        {"OMPI_COMM_WORLD_LOCAL_RANK", number_from("OMPI_COMM_WORLD_LOCAL_SIZE", 0)},
        {"MPI_LOCALRANKID", number_from("MPI_LOCALNRANKS", 0)},  // MPICH's and Intel's Hydra
        {"MV2_COMM_WORLD_LOCAL_RANK", number_from("MV2_COMM_WORLD_LOCAL_SIZE", 0)},
        {"PALS_LOCAL_RANKID", number_from("PALS_LOCAL_SIZE", 0)},
        {"SLURM_LOCALID", tasks_on_slurms_node()},
    }};
    for (const auto& [variable, count] : launchers) {
        const auto place = number_from(variable, 0);
        if (!place || !count || *place >= *count) continue;
        return {*place, *count, *count == 1 || sees_launchers_gpus(variable, root),
                number_from("SLURM_GPUS_ON_NODE", 0).value_or(0)};
    }
    return {};
}

}  // namespace inlay
