#include "runtime/host_memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>

namespace inlay {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t kibibyte = 1024;

/// The number after `key` in a file of such lines; with no key, the file's first number.
std::optional<std::size_t> number_in(const fs::path& file, const std::string& key = "") {
    std::ifstream in(file);
    for (std::string line; std::getline(in, line);) {
        std::size_t number = 0;
        if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> number) {
            return number;
        }
    }
    return {};
}

struct CgroupFiles {
    const char* mount;
    const char* limit;
    const char* usage;
    const char* reclaimable;
};
constexpr CgroupFiles cgroup_v1{"sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                "memory.usage_in_bytes", "total_inactive_file "};
constexpr CgroupFiles cgroup_v2{"sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "};

/// A limit on any ancestor binds too.
std::size_t room_in_cgroup(const fs::path& root, const CgroupFiles& files, fs::path group) {
    std::size_t room = unlimited;
    for (;; group = group.parent_path()) {
        const fs::path directory = root / files.mount / group.relative_path();
        if (const auto limit = number_in(directory / files.limit)) {
            std::size_t used = number_in(directory / files.usage).value_or(0);
            used -=
                std::min(used, number_in(directory / "memory.stat", files.reclaimable).value_or(0));
            room = std::min(room, *limit - std::min(*limit, used));
        }
        if (!group.has_relative_path()) return room;
    }
}

}  // namespace

std::size_t available_host_memory(const fs::path& root) {
    const auto free = number_in(root / "proc/meminfo", "MemAvailable:");
    std::size_t room = free ? *free * kibibyte : unlimited;
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                             std::getline(groups, controllers, ':') &&
                                             std::getline(groups, group);) {
        if (controllers.empty() || controllers.find("memory") != std::string::npos) {
            room = std::min(
                room, room_in_cgroup(root, controllers.empty() ? cgroup_v2 : cgroup_v1, group));
        }
    }
    return room;
}

std::size_t available_address_space() {
    rlimit limit{};
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
    const std::size_t mapped = number_in("/proc/self/status", "VmSize:").value_or(0) * kibibyte;
    return limit.rlim_cur - std::min<std::size_t>(limit.rlim_cur, mapped);
}

std::size_t peak_resident_memory() {
    return number_in("/proc/self/status", "VmHWM:").value_or(0) * kibibyte;
}

std::string format_bytes(double bytes) {
    for (const char* unit : {"B", "KiB", "MiB", "GiB", "TiB"}) {
        if (bytes < kibibyte) return fmt::format("{:.{}f} {}", bytes, *unit == 'B' ? 0 : 2, unit);
        bytes /= kibibyte;
    }
    return fmt::format("{:.2f} PiB", bytes);
}

}  // namespace inlay
