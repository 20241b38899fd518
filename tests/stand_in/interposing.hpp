#pragma once

#include <dlfcn.h>

namespace inlay::test {

/// The definition that this library's own hides. Some toolkits rename functions, so it asks the
/// loader for the name.
template <auto Own>
[[gnu::visibility("hidden")]] auto hidden_by() {
    static const auto found = [] {
        Dl_info symbol{};
        dladdr(reinterpret_cast<void*>(Own), &symbol);
        return reinterpret_cast<decltype(Own)>(dlsym(RTLD_NEXT, symbol.dli_sname));
    }();
    return found;
}

}  // namespace inlay::test
