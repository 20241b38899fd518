#include "interfaces/drop_in/common/next_library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>

#include "runtime/base/loaded_libraries.hpp"

namespace inlay::drop_in {
namespace {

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
    // Julia's libblastrampoline may be forwarding this very symbol to the drop-in.
    if (found != nullptr && library_of(found) == library_of(dlsym(library, "lbt_forward")))
        found = nullptr;
    if (found != nullptr && library_of(found) != library_of(reinterpret_cast<void*>(find_in)))
        return found;
    dlclose(library);
    return nullptr;
}

}  // namespace

void* find_in_loaded(const char* library, const char* symbol) {
    const Gate::Pass pass(linker_gate);
    return find_in(library, RTLD_NOLOAD, symbol);
}

void* find_loaded(const char* symbol, const void* caller) {
    const Gate::Pass pass(linker_gate);
    if (void* found = dlsym(RTLD_NEXT, symbol)) return found;
    // Python loads its modules' libraries privately, where RTLD_NEXT does not look.
    std::vector<std::string> paths = loaded_libraries();
    if (Dl_info info{}; dladdr(caller, &info) != 0) paths.insert(paths.begin(), info.dli_fname);
    for (const std::string& path : paths) {
        if (void* found = find_in_loaded(path.c_str(), symbol)) return found;
    }
    return nullptr;
}

// This count is 1 as a 32-bit integer, and negative as a 64-bit one, for which DSCAL does nothing.
bool has_wide_integers() {
    const Gate::Pass pass(linker_gate);
    using Scale = void(const std::int64_t*, const double*, double*, const std::int64_t*);
    auto* const scale = reinterpret_cast<Scale*>(find_loaded("dscal_"));
    if (scale == nullptr) return false;
    const std::int64_t count = 1 - (std::int64_t{1} << 32);
    const std::int64_t stride = 1;
    const double factor = 2;
    double entry = 1;
    scale(&count, &factor, &entry, &stride);
    return entry == 1;
}

void* find_next(const char* symbol, const void* caller) {
    const Gate::Pass pass(linker_gate);
    if (void* found = find_loaded(symbol, caller)) return found;
    // A linker drops the application's own library if the drop-in has all that the application
    // calls.
    for (const char* name : {INLAY_FALLBACK_LIBRARIES}) {
        if (void* found = find_in(name, RTLD_LOCAL, symbol)) return found;
    }
    // As the dynamic linker would have ended a program that lacks a function it calls.
    std::fprintf(stderr, "inlay: symbol lookup error: no other library defines %s\n", symbol);
    _exit(127);
}

}  // namespace inlay::drop_in
