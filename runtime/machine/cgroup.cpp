#include "runtime/machine/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <vector>

namespace inlay {
namespace {

namespace fs = std::filesystem;

/// The process's groups for a controller, with their ancestors, whose limits bind too.
std::vector<fs::path> group_directories(const fs::path& root, const std::string& controller) {
    std::vector<fs::path> directories;
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string id, controllers, name; std::getline(groups, id, ':') &&
                                            std::getline(groups, controllers, ':') &&
                                            std::getline(groups, name);) {
        const bool version_2 = controllers.empty();
        if (!version_2 && (',' + controllers + ',').find(',' + controller + ',') == name.npos)
            continue;
        const fs::path mount = root / "sys/fs/cgroup" / (version_2 ? "" : controller);
        for (fs::path group = name;; group = group.parent_path()) {
            directories.push_back(mount / group.relative_path());
            if (!group.has_relative_path()) break;
        }
    }
    return directories;
}

template <class Number>
void lower(std::optional<Number>& least, Number value) {
    least = std::min(least.value_or(value), value);
}

struct MemoryFiles {
    const char* limit;
    const char* usage;
    const char* reclaimable;
};
constexpr MemoryFiles memory_v1{"memory.limit_in_bytes", "memory.usage_in_bytes",
                                "total_inactive_file "};
constexpr MemoryFiles memory_v2{"memory.max", "memory.current", "inactive_file "};

}  // namespace

std::optional<std::size_t> number_in(const fs::path& file, const std::string& key) {
    std::ifstream in(file);
    for (std::string line; std::getline(in, line);) {
        std::size_t number = 0;
        if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> number) {
            return number;
        }
    }
    return {};
}

std::optional<std::size_t> cgroup_memory_room(const fs::path& root) {
    std::optional<std::size_t> room;
    for (const fs::path& group : group_directories(root, "memory")) {
        for (const MemoryFiles& files : {memory_v1, memory_v2}) {
            const auto limit = number_in(group / files.limit);
            if (!limit) continue;
            std::size_t used = number_in(group / files.usage).value_or(0);
            used -= std::min(used, number_in(group / "memory.stat", files.reclaimable).value_or(0));
            lower(room, *limit - std::min(*limit, used));
        }
    }
    return room;
}

std::optional<double> cgroup_cpu_quota(const fs::path& root) {
    std::optional<double> cores;
    for (const fs::path& group : group_directories(root, "cpu")) {
        double time = 0;  // for no limit, version 1 has -1 and version 2 has "max"
        double period = 0;
        std::ifstream(group / "cpu.cfs_quota_us") >> time;
        std::ifstream(group / "cpu.cfs_period_us") >> period;
        std::ifstream(group / "cpu.max") >> time >> period;
        if (time > 0 && period > 0) lower(cores, time / period);
    }
    return cores;
}

}  // namespace inlay
