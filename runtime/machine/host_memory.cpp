#include "runtime/machine/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "runtime/base/error.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/machine/cgroup.hpp"

namespace inlay {
namespace {

constexpr std::size_t kept_for_records = std::size_t{6} << 20;
constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t kibibyte = 1024;

/// Where cores and GPUs share an address space, as on Grace-Hopper, the driver gives Linux each
/// GPU's memory as a NUMA node. In KiB.
std::size_t available_on_gpu_nodes(const std::filesystem::path& root) {
    std::size_t available = 0;
    std::error_code none;
    for (const auto& gpu :
         std::filesystem::directory_iterator(root / "proc/driver/nvidia/gpus", none)) {
        const auto node = number_in(gpu.path() / "numa_status", "Node:");
        if (!node) continue;
        const auto folder = root / fmt::format("sys/devices/system/node/node{}", *node);
        if (number_in(folder / "cpulist")) continue;  // the cores' own memory
        for (const char* part : {"MemFree", "Active(file)", "Inactive(file)"})
            available +=
                number_in(folder / "meminfo", fmt::format("Node {} {}:", *node, part)).value_or(0);
    }
    return available;
}

}  // namespace

std::size_t available_host_memory(const std::filesystem::path& root) {
    auto free = number_in(root / "proc/meminfo", "MemAvailable:");
    if (free) *free -= std::min(*free, available_on_gpu_nodes(root));
    return std::min(free ? *free * kibibyte : unlimited,
                    cgroup_memory_room(root).value_or(unlimited));
}

std::size_t available_address_space() {
    rlimit limit{};
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
    const std::size_t mapped = number_in("/proc/self/status", "VmSize:").value_or(0) * kibibyte;
    return limit.rlim_cur - std::min<std::size_t>(limit.rlim_cur, mapped);
}

bool has_room_for_records() {
    return available_address_space() >= kept_for_records;
}

void require_room_for_records(std::size_t more) {
    if (const std::size_t room = available_address_space(); room < kept_for_records + more) {
        fail(Fault::out_of_memory, "its tasks need {}, and the limit (ulimit -v) leaves {}",
             format_bytes(double(kept_for_records + more)), format_bytes(double(room)));
    }
}

std::size_t peak_resident_memory() {
    return number_in("/proc/self/status", "VmHWM:").value_or(0) * kibibyte;
}

MemoryPool::Source host_memory_source(bool pinned) {
    const auto allocate = [pinned](std::size_t bytes) -> void* {
        if (available_address_space() < bytes + kept_for_records) return nullptr;
        void* data =
            mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (data == MAP_FAILED) return nullptr;  // NOLINT(performance-no-int-to-ptr)
        madvise(data, bytes, MADV_HUGEPAGE);
        if (pinned) gpu::pin(data, bytes);
        return data;
    };
    const auto release = [pinned](void* data, std::size_t bytes) {
        if (pinned) gpu::unpin(data);
        munmap(data, bytes);
    };
    return {allocate, release, [](void* data, std::size_t bytes) { std::memset(data, 0, bytes); }};
}

std::string format_bytes(double bytes) {
    for (const char* unit : {"B", "KiB", "MiB", "GiB", "TiB"}) {
        if (bytes < kibibyte) return fmt::format("{:.{}f} {}", bytes, *unit == 'B' ? 0 : 2, unit);
        bytes /= kibibyte;
    }
    return fmt::format("{:.2f} PiB", bytes);
}

}  // namespace inlay
