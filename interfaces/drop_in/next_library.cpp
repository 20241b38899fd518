#include "interfaces/drop_in/next_library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <vector>

namespace inlay::drop_in {
namespace {

std::vector<std::string> loaded_libraries() {
    std::vector<std::string> names;
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* all) {
            static_cast<std::vector<std::string>*>(all)->emplace_back(library->dlpi_name);
            return 0;
        },
        &names);
    return names;
}

const void* library_of(const void* address) {
    Dl_info info{};
    dladdr(address, &info);
    return info.dli_fbase;
}

/// The library stays loaded if it has the symbol.
void* find_in(const char* name, int flags, const char* symbol) {
    void* library = dlopen(name, RTLD_LAZY | flags);
    if (library == nullptr) return nullptr;
    void* found = dlsym(library, symbol);
    if (found != nullptr && library_of(found) != library_of(reinterpret_cast<void*>(find_in)))
        return found;
    dlclose(library);
    return nullptr;
}

}  // namespace

void* find_next(const char* symbol) {
    if (void* found = dlsym(RTLD_NEXT, symbol)) return found;
    // Python loads its modules' libraries privately, where RTLD_NEXT does not look.
    for (const std::string& name : loaded_libraries()) {
        if (void* found = find_in(name.c_str(), RTLD_NOLOAD, symbol)) return found;
    }
    // A linker drops the host's own library if the drop-in has all that the host calls.
    for (const char* name : {INLAY_FALLBACK_LIBRARIES}) {
        if (void* found = find_in(name, RTLD_LOCAL, symbol)) return found;
    }
    // As the dynamic linker would have ended a program that lacks a function it calls.
    std::fprintf(stderr, "inlay: symbol lookup error: no other library defines %s\n", symbol);
    _exit(127);
}

}  // namespace inlay::drop_in
