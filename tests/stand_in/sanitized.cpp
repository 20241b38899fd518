#include <cstdlib>

namespace {

/// A sanitizer starts a program to name the frames of its reports, which cannot load this library.
/// That program gets the first environment, which `unsetenv` may no longer reach.
[[gnu::constructor]] void keep_from_child_programs() {
    if (char* const libraries = std::getenv("LD_PRELOAD")) *libraries = '\0';
}

}  // namespace
