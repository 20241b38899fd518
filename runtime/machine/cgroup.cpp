#include "runtime/machine/cgroup.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <iterator>
#include <sstream>

namespace inlay {
namespace {

namespace fs = std::filesystem;

bool lists(const std::string& with_commas, const std::string& word) {
    return (',' + with_commas + ',').find(',' + word + ',') != word.npos;
}

/// The kernel writes a space or a backslash as a backslash and three octal digits.
fs::path unescaped(std::string text) {
    for (std::size_t at = 0; (at = text.find('\\', at)) != text.npos; ++at)
        text.replace(at, 4, 1, char(std::strtol(text.substr(at + 1, 3).c_str(), nullptr, 8)));
    return text;
}

struct Mount {
    fs::path top_group;  ///< A container sees only its own group, and those below.
    fs::path directory;
    bool version_2;
};

std::vector<Mount> mounts_of(const fs::path& root, const std::string& controller) {
    std::vector<Mount> mounts;
    std::ifstream table(root / "proc/self/mountinfo");
    for (std::string line; std::getline(table, line);) {
        const bool version_2 = line.find(" - cgroup2 ") != line.npos;
        if (!version_2 && line.find(" - cgroup ") == line.npos) continue;
        std::istringstream in(line);
        const std::vector<std::string> fields(std::istream_iterator<std::string>{in}, {});
        if (fields.size() < 5 || !(version_2 || lists(fields.back(), controller))) continue;
        mounts.push_back(
            {unescaped(fields[3]), root / unescaped(fields[4]).relative_path(), version_2});
    }
    return mounts;
}

/// The process's groups for a controller, with their ancestors, whose limits bind too.
std::vector<fs::path> group_directories(const fs::path& root, const std::string& controller) {
    const std::vector<Mount> mounts = mounts_of(root, controller);
    std::vector<fs::path> directories;
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string id, controllers, name; std::getline(groups, id, ':') &&
                                            std::getline(groups, controllers, ':') &&
                                            std::getline(groups, name);) {
        for (const Mount& mount : mounts) {
            if (mount.version_2 ? !controllers.empty() : !lists(controllers, controller)) continue;
            directories.push_back(mount.directory);
            for (const fs::path& step : fs::path(name).lexically_relative(mount.top_group)) {
                if (step == "..") break;  // the mount's own limits are then all that can be seen
                directories.push_back(directories.back() / step);
            }
        }
    }
    return directories;
}

/// A container lacks the files of the other GPUs, and a control group forbids them.
int gpu_device_files(const fs::path& root) {
    int count = 0;
    std::error_code none;
    for (const auto& file : fs::directory_iterator(root / "dev", none)) {
        const std::string name = file.path().filename();
        const std::string_view stem = "nvidia";
        if (!name.starts_with(stem) || std::isdigit(name[stem.size()]) == 0) continue;
        if (access(file.path().c_str(), R_OK) == 0 || errno != EPERM) ++count;
    }
    return count;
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

int gpus_granted(const std::vector<std::string>& on_bus, const fs::path& root) {
    std::error_code none;
    const auto driven_by = [&](const char* driver) {
        return int(std::ranges::count_if(on_bus, [&](const std::string& address) {
            return fs::exists(root / "sys/bus/pci/drivers" / driver / address, none);
        }));
    };
    // Without the control file, the driver has not been reached at all, and that is a fault.
    const int files = gpu_device_files(root);
    if (fs::exists(root / "dev/nvidiactl", none) && files < driven_by("nvidia")) return files;
    return int(on_bus.size()) - driven_by("vfio-pci");
}

}  // namespace inlay
