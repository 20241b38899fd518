#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace inlay {

/// Memory that this host can still give, within the limits of the process's cgroups.
/// `root` is where /proc and /sys are found.
std::size_t available_host_memory(const std::filesystem::path& root = "/");

/// What `ulimit -v` still allows this process to map.
std::size_t available_address_space();

/// The most that this process has had resident.
std::size_t peak_resident_memory();

/// Such as "1.50 GiB".
std::string format_bytes(double bytes);

}  // namespace inlay
