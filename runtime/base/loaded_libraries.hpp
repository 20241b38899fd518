#pragma once

#include <link.h>

#include <cstring>
#include <string>
#include <vector>

namespace inlay {

/// The paths of all, also of those that were loaded privately, as Python's modules are. The
/// program's own is empty.
inline std::vector<std::string> loaded_libraries() {
    std::vector<std::string> paths;
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* all) {
            static_cast<std::vector<std::string>*>(all)->emplace_back(library->dlpi_name);
            return 0;
        },
        &paths);
    return paths;
}

/// How many libraries the process has loaded so far.
inline unsigned long long library_loads() {
    unsigned long long loads = 0;
    const auto read = [](dl_phdr_info* library, std::size_t /*size*/, void* count) {
        *static_cast<unsigned long long*>(count) = library->dlpi_adds;
        return 1;
    };
    dl_iterate_phdr(read, &loads);
    return loads;
}

/// Whether a loaded library's path holds this text. Unlike `dlopen`, it never looks on the disk.
inline bool is_loaded(const char* name) {
    const auto has_name = [](dl_phdr_info* library, std::size_t /*size*/, void* wanted) {
        return std::strstr(library->dlpi_name, static_cast<char*>(wanted)) != nullptr ? 1 : 0;
    };
    return dl_iterate_phdr(has_name, const_cast<char*>(name)) != 0;
}

}  // namespace inlay
