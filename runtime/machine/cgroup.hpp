#pragma once
// The limits of the process's control groups, of version 1 or 2, and of its container. `root` is
// where /proc, /sys and /dev are found.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace inlay {

/// The number after `key` in a file of such lines; with no key, the file's first number.
std::optional<std::size_t> number_in(const std::filesystem::path& file,
                                     const std::string& key = "");

/// The bytes that the groups can still take.
std::optional<std::size_t> cgroup_memory_room(const std::filesystem::path& root = "/");

/// How many cores the groups may keep busy, as `docker run --cpus` sets it.
std::optional<double> cgroup_cpu_quota(const std::filesystem::path& root = "/");

/// How many of the NVIDIA GPUs at these PCI addresses are meant for the process. A container or a
/// batch job is kept from the others, and a virtual machine may have been given some.
int gpus_granted(const std::vector<std::string>& on_bus, const std::filesystem::path& root = "/");

}  // namespace inlay
