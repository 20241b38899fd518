#include "runtime/host_memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <limits>

#include "runtime/cgroup.hpp"

namespace inlay {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t kibibyte = 1024;

}  // namespace

std::size_t available_host_memory(const std::filesystem::path& root) {
    const auto free = number_in(root / "proc/meminfo", "MemAvailable:");
    return std::min(free ? *free * kibibyte : unlimited,
                    cgroup_memory_room(root).value_or(unlimited));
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
