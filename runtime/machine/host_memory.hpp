#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "runtime/base/memory_pool.hpp"

namespace inlay {

/// Memory that this node can still give, apart from its GPUs' and within the process's cgroups.
/// `root` is where /proc and /sys are found.
std::size_t available_host_memory(const std::filesystem::path& root = "/");

/// What `ulimit -v` still allows this process to map.
std::size_t available_address_space();
/// Whether there is address space for a few hundred records of tasks and tiles. StarPU aborts when
/// it cannot allocate one.
bool has_room_for_records();
/// Throws unless there is, with this much to spare.
void require_room_for_records(std::size_t more);

/// The most that this process has had resident.
std::size_t peak_resident_memory();

/// Host memory on huge pages, page-locked for the GPUs if `pinned`.
MemoryPool::Source host_memory_source(bool pinned);

/// Such as "1.50 GiB".
std::string format_bytes(double bytes);

}  // namespace inlay
